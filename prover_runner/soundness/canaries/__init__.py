"""Canaries: small bundled problems with known answers, on which a strategy is tried before it is trusted."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

from slicewise.optimizer.errors import InputError
from slicewise.optimizer.values import ANSWERS, Outcome, Status, Strategy
from slicewise.prover_runner.execution.runner import Parsing, Runner
from slicewise.prover_runner.problems.files import SMT_SUFFIX
from slicewise.prover_runner.problems.problem import Language, Problem
from slicewise.prover_runner.problems.reader import ProblemReader
from slicewise.prover_runner.provers.base import Needs

_SECONDS = 0.05  # an unsound refutation of a problem this small comes at once
_ACCEPTANCE_SECONDS = 1.0  # for the trivial theorem, which shows whether the prover accepts the strategy
_TIMINGS = 3


@cache
def _canary(name: str, language: Language) -> Problem:
    return ProblemReader().read(Path(__file__).with_name(name + (SMT_SUFFIX if language is Language.SMTLIB else ".p")))


def _names(language: Language, needs: Needs) -> list[str]:
    if language is Language.TPTP:
        wanted = {"equality": True, "order": True, "quantifiers": True, "higher_order": needs.higher_order}
    else:
        wanted = {"quantifiers": True, "integers": needs.arithmetic}
        wanted |= {"datatypes": needs.datatypes, "bit_vectors": needs.bit_vectors}
    return [name for name, needed in (wanted | {"arithmetic": needs.arithmetic}).items() if needed]


def _fault_on_trivial(outcome: Outcome) -> str | None:
    if outcome.status is Status.ERROR:
        return f"refused by the prover ({outcome.detail})"
    if outcome.status is Status.SATISFIABLE:
        return f"answered {outcome.detail or outcome.status} on a bundled theorem"
    return None


def find_fault(runner: Runner, strategy: Strategy, needs: Needs) -> tuple[str | None, float]:
    """Tries a strategy on the canaries. Returns why it must not be used, or None, and the CPU seconds spent."""
    prover = runner.prover
    if known := prover.known_fault(strategy.options):
        return known, 0.0
    command, spent = prover.command(strategy.uncut), 0.0
    for language in [own for own in prover.languages if own is Language.TPTP or needs.smtlib] or prover.languages:
        outcome = runner.run(command, _canary("trivial", language), _ACCEPTANCE_SECONDS)
        spent += outcome.seconds
        if fault := _fault_on_trivial(outcome):
            return fault, spent
        limit = _SECONDS + min(outcome.seconds, 0.5)  # some provers take long to start
        for canary in (_canary(name, language) for name in _names(language, needs)):
            outcome = runner.run(command, canary, limit)
            spent += outcome.seconds
            if outcome.status in ANSWERS and outcome.status is not canary.expected:
                kind = "theorem" if canary.expected is Status.PROVED else "satisfiable problem"
                return f"answered {outcome.detail or outcome.status} on the bundled {kind} {canary.path.name}", spent
    return None, spent


class FirstRuns(NamedTuple):
    """What the trivial theorems show of a prover."""

    languages: tuple[Language, ...]  # those in which it can be checked
    start_up: float  # the CPU seconds of the quickest run


def try_prover(runner: Runner, plain: Strategy) -> FirstRuns:
    """Runs `plain` on a trivial theorem in each of the prover's languages. Raises `InputError` if it passes none."""
    prover = runner.prover
    complaints, times = {}, []
    for language in prover.languages:
        trivial, parsing = _canary("trivial", language), Parsing(_ACCEPTANCE_SECONDS)
        for _ in range(_TIMINGS):
            outcome = prover.outcome(runner.finish(prover.command(plain), trivial, parsing.seconds, parsing=parsing))
            if outcome.status is Status.ERROR:
                complaints[language] = outcome.detail
            if outcome.status is not Status.PROVED:
                break
            times.append(outcome.seconds)
    if len(complaints) == len(prover.languages):
        causes = "; ".join(f"in {language}, {complaint}" for language, complaint in complaints.items())
        raise InputError(
            f"{prover.name} cannot be checked for soundness: on a trivial theorem it gave neither an answer nor "
            f"another known result ({causes}). {prover.if_unchecked}"
        )
    languages = tuple(language for language in prover.languages if language not in complaints)
    return FirstRuns(languages, min(times, default=0.0))
