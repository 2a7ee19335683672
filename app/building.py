"""Building the schedule to deliver."""

from dataclasses import replace

import numpy as np

from app.delivery import Delivery
from app.evidence import Evidence
from app.provers import prover_of
from app.store.campaigns import Campaign
from optimizer.errors import SlicewiseError
from optimizer.scheduling.greedy import stretch
from optimizer.scheduling.static import learn_slices
from optimizer.trainers import Method
from optimizer.values import Schedule
from prover_runner.runner import Runner


def _best_so_far(evidence: Evidence, budget: float) -> Delivery:
    campaign, table, frame = evidence.campaign, evidence.table, evidence.frame(budget)
    settings = campaign.settings
    slices = learned = learn_slices(
        table, frame, settings.budget, settings.seed, Method.parse(settings.method).options.model
    )
    portfolio = None
    if not slices and frame.incumbents and frame.incumbents[0].slices:
        slices = frame.cut(frame.incumbents[0].slices)
        lengths = stretch(np.array([round(part.seconds / frame.grid) for part in slices]), frame.steps)
        slices = [replace(part, seconds=frame.seconds(steps)) for part, steps in zip(slices, lengths, strict=True)]
        # The portfolio itself would still run a banned strategy.
        whole = [
            len(a.slices) == len(b.slices) for a, b in zip(frame.incumbents, campaign.setup.incumbents, strict=True)
        ]
        portfolio = campaign.setup.portfolio if all(whole) else None
    if not slices:
        raise SlicewiseError(f"no trusted strategy of campaign {campaign.name} has solved a problem within {budget:g}s")
    marked = tuple(
        replace(part, extrapolated=part.seconds > table.longest_limit(part.strategy) + 1e-6) for part in slices
    )
    return Delivery(Schedule(budget, marked, portfolio), bool(learned), evidence.soundness())


def build(campaign: Campaign, budget: float, binary: str | None, checked: bool) -> tuple[Delivery, int, bool]:
    """The delivery, the number of runs that it rests on, and whether it is fit to be stored."""
    evidence = Evidence(campaign)
    while True:
        delivery = _best_so_far(evidence, budget)
        strategies = [part.strategy for part in delivery.schedule.slices]
        if not campaign.settings.prover or not evidence.unchecked(strategies):
            return delivery, evidence.run_count, True
        prover = prover_of(campaign, binary) if checked else None
        if prover is None or prover.key != campaign.prover_key:  # another binary is checked at export
            return delivery, evidence.run_count, False
        with Runner(prover, campaign.settings.memory_mb) as runner:
            if evidence.check(strategies, runner):
                return delivery, evidence.run_count, True
