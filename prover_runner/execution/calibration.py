"""Comparing the speed of machines, by timing a fixed amount of a prover's work on each."""

import platform
import re
from pathlib import Path

from slicewise.prover_runner.execution.runner import Runner
from slicewise.prover_runner.problems.problem import Problem

# A satisfiable problem that never saturates, so only the prover's limit on its steps ends a run.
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
_REPEATS = 5
_LONGEST_SECONDS = 30


def processor() -> str:
    """The model of this machine's CPU."""
    listing = Path("/proc/cpuinfo")
    model = listing.exists() and re.search(r"^(?:model name|CPU part)\s*:\s*(.*)", listing.read_text(), re.MULTILINE)
    return model[1] if model else platform.processor()


def slowness(seconds: float, reference: float, same_processor: bool) -> float:
    """Returns `seconds / reference` for two results of `calibrate`, or 1 if noise could explain the difference.

    Timings of one machine vary by a quarter from minute to minute, as other work comes and goes. Between machines with
    the same model of CPU, anything under a factor of 2 counts as noise.
    """
    noise = 2.0 if same_processor else 1.25
    return 1.0 if 1 / noise < seconds / reference < noise else seconds / reference


def calibrate(runner: Runner) -> float | None:
    """Returns the least CPU time of several runs of the prover's `calibration_command`, or None if it has none."""
    if not (command := runner.prover.calibration_command()):
        return None
    path = runner.scratch / "calibration.p"
    path.write_text(_PROBLEM)
    problem = Problem(path, runner.scratch)
    return min(runner.finish(command, problem, _LONGEST_SECONDS).seconds for _ in range(_REPEATS))
