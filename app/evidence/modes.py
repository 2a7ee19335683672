"""The prover's own modes as lists of strategies: what must be checked before one runs, and what it must leave out."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from slicewise.app.campaign.starters import listings_of
from slicewise.app.evidence.problems import original_if_present, own_reader
from slicewise.app.evidence.prover import needs_of, prover_of
from slicewise.app.evidence.runs import Evidence
from slicewise.app.store.campaigns import Campaign
from slicewise.app.store.records import ModeListing
from slicewise.optimizer.values import ScheduleSpec, Strategy
from slicewise.prover_runner.execution.runner import Runner
from slicewise.prover_runner.provers.base import Prover

_SAMPLE = 200


def _listings(evidence: Evidence, mode: str) -> list[ModeListing]:
    return [listing for listing in evidence.campaign.listings if listing.name == mode]


def within_reach(evidence: Evidence, mode: str, spec: ScheduleSpec) -> dict[Strategy, Sequence[int] | None]:
    """The slices that it may start within the budget, each with the training problems that it is meant for."""
    found: dict[Strategy, Sequence[int] | None] = {}
    for listing in _listings(evidence, mode):
        slices = [part for part in listing.slices if not evidence.why_unsound(part)]
        count = 1 + int(
            np.searchsorted(np.cumsum([part.seconds for part in slices]), listing.haste * spec.budget * spec.cores)
        )
        for part in slices[:count]:
            found.setdefault(evidence.strategy_of(part), listing.problems)
    return found


def can_be_called(evidence: Evidence, mode: str, spec: ScheduleSpec) -> bool:
    """Whether the mode may be delivered as it is, rather than as a list of slices that were all checked.

    Where slices give up at once, it runs some beyond those. That is not risked once one has failed a check.
    """
    listings = _listings(evidence, mode)
    if any(evidence.why_unsound(part) and not part.known_fault for listing in listings for part in listing.slices):
        return False
    slices = listings[0].slices if listings else ()
    return len(slices) <= 1 or sum(part.seconds for part in slices) >= spec.budget * spec.cores


def without_unsound(evidence: Evidence, prover: Prover, mode: str) -> tuple[list[str] | None, list[dict[str, Any]]]:
    """What `Prover.baselines` must skip, or None if the mode cannot run so; and the slices that it then leaves out."""
    slices = {part.line: part for listing in _listings(evidence, mode) for part in listing.slices}
    faults = {line: reason for line, part in slices.items() if (reason := evidence.why_unsound(part))}
    found, sound = (
        [line for line in faults if not slices[line].known_fault],
        [line for line in slices if line not in faults],
    )
    skipped = prover.skipping(found, sound) if sound or not faults else None
    shared = {line: setting for line in sound if (setting := prover.skipped_for(line, skipped or ()))}
    reasons = faults | {line: f"has {setting}, as unsound ones do" for line, setting in shared.items()}
    return skipped, [
        {"mode": mode, "slice": line, "reason": why, "sound": line in shared} for line, why in reasons.items()
    ]


def list_if_missing(campaign: Campaign, binary: str | None) -> None:
    """A campaign from before slices were stored gets them now, from a sample of its training problems."""
    if campaign.listings or not campaign.settings.prover:
        return
    prover, reader, step = prover_of(campaign, binary), own_reader(campaign), len(campaign.training) // _SAMPLE + 1
    sample = {
        column: original_if_present(campaign, campaign.training[column], reader)
        for column in range(0, len(campaign.training), step)
    }
    if not (present := {column: replace(problem, shuffle=0) for column, problem in sample.items() if problem}):
        return
    with Runner(prover, campaign.settings.memory_mb) as runner:
        problems, columns = list(map(runner.runnable, present.values())), list(present)
        portfolios, _ = prover.portfolios(needs_of(campaign), problems, campaign.settings.budget, runner.supervisors)
    renumbered = [replace(portfolio, problems=[columns[i] for i in portfolio.problems]) for portfolio in portfolios]
    campaign.listings = listings_of(renumbered, prover, lambda _: None)
    if campaign.database.writable and prover.key == campaign.prover_key:
        campaign.change(listings=[asdict(listing) for listing in campaign.listings])
