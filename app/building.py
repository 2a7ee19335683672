"""Building what is delivered, from a campaign's runs."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import TypeVar

from app.delivery import Delivery
from app.evidence import Evidence
from app.provers import prover_of
from optimizer.errors import NoScheduleError
from optimizer.model.base import has_solves
from optimizer.scheduling.static import Learner
from optimizer.trainers import Method
from optimizer.values import Aim, Schedule, Slice, Strategy
from prover_runner.runner import Runner

Built = TypeVar("Built")


def learner_for(evidence: Evidence, aim: Aim) -> Learner | None:
    """None if nothing was solved within the budget."""
    settings, frame = evidence.campaign.settings, replace(evidence.frame(aim.budget), cores=aim.cores)
    if not has_solves(evidence.table, aim.budget):
        return None
    return Learner(evidence.table, frame, settings.budget, settings.seed, Method.parse(settings.method).options.model)


def marked(evidence: Evidence, slices: Iterable[Slice]) -> tuple[Slice, ...]:
    longest = evidence.table.longest_limit
    return tuple(replace(part, extrapolated=part.seconds > longest(part.strategy) + 1e-6) for part in slices)


def nothing_solved(evidence: Evidence, budget: float) -> NoScheduleError:
    name = evidence.campaign.name
    return NoScheduleError(f"no trusted strategy of campaign {name} has solved a problem within {budget:g}s")


def static_delivery(evidence: Evidence, aim: Aim) -> Delivery:
    campaign, frame = evidence.campaign, replace(evidence.frame(aim.budget), cores=aim.cores)
    learner = learner_for(evidence, aim)
    slices = learned = learner.slices(aim.objective) if learner else []
    portfolio = None
    if not slices and frame.incumbents and frame.incumbents[0].slices:
        slices = frame.filled(frame.cut(frame.incumbents[0].slices))
        # The portfolio itself would still run a banned strategy.
        whole = [
            len(a.slices) == len(b.slices) for a, b in zip(frame.incumbents, campaign.setup.incumbents, strict=True)
        ]
        portfolio = campaign.setup.portfolio if all(whole) else None
    if not slices:
        raise nothing_solved(evidence, aim.budget)
    schedule = Schedule(aim.budget, marked(evidence, slices), portfolio, aim.cores)
    limits = {strategy.name: evidence.table.longest_limit(strategy) for strategy in schedule.strategies}
    return Delivery(schedule, bool(learned), evidence.soundness(), longest_limits=limits)


def checked_build(
    evidence: Evidence,
    build: Callable[[], Built],
    strategies_of: Callable[[Built], Sequence[Strategy]],
    binary: str | None,
    checked: bool = True,
) -> tuple[Built, bool]:
    """Builds until every strategy in the result has passed on the bundled problems. Also says whether they have."""
    campaign = evidence.campaign
    while True:
        built = build()
        strategies = strategies_of(built)
        if not campaign.settings.prover or not evidence.unchecked(strategies):
            return built, True
        prover = prover_of(campaign, binary) if checked else None
        if prover is None or prover.key != campaign.prover_key:  # another binary is checked at export
            return built, False
        with Runner(prover, campaign.settings.memory_mb) as runner:
            if evidence.check(strategies, runner):
                return built, True


def build_static(evidence: Evidence, aim: Aim, binary: str | None = None, checked: bool = True) -> Delivery:
    """Stores it too, if it was checked."""
    delivery, sound = checked_build(
        evidence, lambda: static_delivery(evidence, aim), lambda built: built.schedule.strategies, binary, checked
    )
    if sound:
        evidence.campaign.store_schedule(aim.budget, aim.kind, evidence.run_count, delivery.document())
    return delivery
