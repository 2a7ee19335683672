"""How long a machine takes for a fixed amount of a prover's work."""

from prover_runner.problem import Problem
from prover_runner.runner import Runner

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
_REPEATS, _LONGEST_SECONDS = 3, 30


def calibrate(runner: Runner) -> float | None:
    """None for a prover that has no limit in units of work."""
    if not (command := runner.prover.calibration_command()):
        return None
    path = runner.scratch / "calibration.p"
    path.write_text(_PROBLEM)
    problem = Problem(path, runner.scratch, "calibration", {}, None, False, None)
    return min(runner.finish(command, problem, _LONGEST_SECONDS).seconds for _ in range(_REPEATS))
