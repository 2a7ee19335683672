"""Comparing the speed of machines, by timing a fixed amount of a prover's work on each."""

import platform
import re
from itertools import combinations
from pathlib import Path

from slicewise.prover_runner.execution.runner import Runner
from slicewise.prover_runner.problems.files import SMT_SUFFIX
from slicewise.prover_runner.problems.problem import Language, Problem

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
_HOLES = 13
_REPEATS = 5
_LONGEST_SECONDS = 30


def _pigeonhole() -> str:
    """An SMT-LIB problem that takes any solver very long: more pigeons than holes, and no two in one."""
    sits = [[f"p{pigeon}h{hole}" for hole in range(_HOLES)] for pigeon in range(_HOLES + 1)]
    lines = ["(set-logic ALL)", *(f"(declare-fun {name} () Bool)" for row in sits for name in row)]
    lines += [f"(assert (or {' '.join(row)}))" for row in sits]
    lines += [f"(assert (not (and {a} {b})))" for hole in zip(*sits, strict=True) for a, b in combinations(hole, 2)]
    return "\n".join([*lines, "(check-sat)\n"])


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
    is_smtlib = runner.prover.languages[0] is Language.SMTLIB
    path = runner.scratch / f"calibration{SMT_SUFFIX if is_smtlib else '.p'}"
    path.write_text(_pigeonhole() if is_smtlib else _PROBLEM)
    problem = Problem(path, runner.scratch, is_smtlib=is_smtlib)
    return min(runner.finish(command, problem, _LONGEST_SECONDS).seconds for _ in range(_REPEATS))
