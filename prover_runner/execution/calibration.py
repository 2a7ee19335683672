"""How long a machine takes for a fixed amount of a prover's work."""

import platform
import re
from pathlib import Path

from slicewise.prover_runner.execution.runner import Runner
from slicewise.prover_runner.problems.problem import Problem

# Satisfiable, and it never saturates.
_PROBLEM = """\
cnf(associativity, axiom, times(times(X, Y), Z) = times(X, times(Y, Z))).
cnf(identity, axiom, times(one, X) = X).
cnf(inverse, axiom, times(inverse(X), X) = one).
cnf(braid, axiom, times(a, times(b, a)) = times(b, times(a, b))).
cnf(detachment, axiom, ~holds(implies(X, Y)) | ~holds(X) | holds(Y)).
cnf(syllogism, axiom, holds(implies(implies(X, Y), implies(implies(Y, Z), implies(X, Z))))).
cnf(weakening, axiom, holds(implies(X, implies(Y, X)))).
cnf(goal, negated_conjecture, times(a, b) != times(b, a)).
"""
_REPEATS, _LONGEST_SECONDS = 5, 30
# Timings of one machine differ by a quarter from one minute to the next, as other work comes and goes.
_NOISE, _NOISE_OF_ONE_PROCESSOR = 1.25, 2.0


def processor() -> str:
    """The model of this machine's CPU."""
    listing = Path("/proc/cpuinfo")
    model = listing.exists() and re.search(r"^(?:model name|CPU part)\s*:\s*(.*)", listing.read_text(), re.MULTILINE)
    return model[1] if model else platform.processor()


def slowness(seconds: float, reference: float, same_processor: bool) -> float:
    """How many times slower a machine is than the reference. 1 where noise could account for the difference."""
    noise = _NOISE_OF_ONE_PROCESSOR if same_processor else _NOISE
    return 1.0 if 1 / noise < seconds / reference < noise else seconds / reference


def calibrate(runner: Runner) -> float | None:
    """None for a prover that has no limit in units of work."""
    if not (command := runner.prover.calibration_command()):
        return None
    path = runner.scratch / "calibration.p"
    path.write_text(_PROBLEM)
    problem = Problem(path, runner.scratch, "calibration", {}, None, False, None)
    return min(runner.finish(command, problem, _LONGEST_SECONDS).seconds for _ in range(_REPEATS))
