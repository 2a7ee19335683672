"""Canaries: small bundled problems with known answers, on which a strategy is tried before it is trusted."""

from functools import cache
from pathlib import Path

from slicewise.optimizer.values import ANSWERS, Status, Strategy
from slicewise.prover_runner.execution.runner import Runner
from slicewise.prover_runner.problems.problem import Problem
from slicewise.prover_runner.problems.reader import ProblemReader
from slicewise.prover_runner.provers.base import Needs

_SECONDS = 0.05  # an unsound refutation of a problem this small comes at once
_ACCEPTANCE_SECONDS = 1.0  # for the trivial theorem, which shows whether the prover accepts the strategy


@cache
def _canary(name: str) -> Problem:
    return ProblemReader().read(Path(__file__).with_name(f"{name}.p"))


def find_fault(runner: Runner, strategy: Strategy, needs: Needs) -> tuple[str | None, float]:
    """Tries a strategy on the canaries. Returns why it must not be used, or None, and the CPU seconds spent."""
    if known := runner.prover.known_fault(strategy.options):
        return known, 0.0
    command = runner.prover.command(strategy)
    outcome = runner.run(command, _canary("trivial"), _ACCEPTANCE_SECONDS)
    if outcome.status is Status.ERROR:
        return f"refused by the prover ({outcome.detail})", outcome.seconds
    if outcome.status is Status.SATISFIABLE:
        return f"answered {outcome.detail or outcome.status} on a bundled theorem", outcome.seconds
    spent = outcome.seconds
    limit = _SECONDS + min(outcome.seconds, 0.5)  # some provers take long to start
    special = {"arithmetic": needs.arithmetic, "higher_order": needs.higher_order}
    for name in ("equality", "order", "quantifiers", *(name for name, needed in special.items() if needed)):
        outcome = runner.run(command, _canary(name), limit)
        spent += outcome.seconds
        if outcome.status in ANSWERS and outcome.status is not _canary(name).expected:
            return f"answered {outcome.detail or outcome.status} on the bundled satisfiable problem {name}.p", spent
    return None, spent
