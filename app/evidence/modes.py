"""The prover's own modes, such as Vampire's casc, as lists of slices: which to check, and which to leave out."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from slicewise.app.evidence.problems import StoredProblems
from slicewise.app.evidence.prover import Binaries, changed, needs_of, provers_of
from slicewise.app.evidence.runs import Evidence
from slicewise.app.store.campaigns import Campaign
from slicewise.app.store.records import ModeListing, SliceRecord
from slicewise.optimizer.strategies.space import Space
from slicewise.optimizer.values import ScheduleSpec, Strategy
from slicewise.prover_runner.execution.runner import Runner
from slicewise.prover_runner.provers.base import EVERYTHING, Portfolio, PortfolioSlice, Prover
from slicewise.prover_runner.spaces.restrictions import lost_settings

_SAMPLE = 200  # training problems on which the modes are listed, when a campaign has no listings

ToCheck = Mapping[Strategy, Sequence[int] | None]  # with the columns of the problems that each is for; None for all


def listings_of(
    portfolios: Sequence[Portfolio],
    prover: Prover,
    problem_ids: Sequence[int],
    space: Space | None = None,
    strategies: Sequence[Strategy] = (),
) -> list[ModeListing]:
    """Converts what the prover listed, on the problems with these ids, for the store.

    With the campaign's `space` and `strategies`, each slice is linked to the strategy that was derived from it.
    """
    whole = prover.space(EVERYTHING)
    positions = {strategy: position for position, strategy in enumerate(strategies)}

    def record(part: PortfolioSlice) -> SliceRecord:
        derived = space.strategy(part.settings) if space else None
        unrestricted = whole.strategy(part.settings)
        lost = lost_settings(part.settings, derived) if derived else []
        exact = unrestricted if unrestricted and not part.line else Strategy(part.line or "", part.settings)
        options = None if derived and derived == unrestricted and not lost else exact.options
        position = positions[derived] if derived else None
        return SliceRecord(
            exact.name, part.seconds, position, lost, options, prover.known_fault(part.settings), part.designed
        )

    return [
        ModeListing(
            found.name,
            list(map(record, found.slices)),
            [problem_ids[i] for i in found.problems],
            found.haste,
            found.kind,
            prover.name,
        )
        for found in portfolios
        if found.name
    ]


def list_if_missing(campaign: Campaign, binaries: Binaries) -> None:
    """Asks the prover for its modes' slices if none are stored, as in a store of revision 0003."""
    if campaign.listings or not campaign.is_live or not (stored := campaign.only_prover):
        return
    provers = provers_of(campaign, binaries)
    prover = provers[stored.name]
    files = StoredProblems(campaign)
    sample = campaign.training[:: len(campaign.training) // _SAMPLE + 1]
    present = {record.id: replace(problem, shuffle=0) for record in sample if (problem := files.if_unchanged(record))}
    if not present:
        return
    with Runner(prover, campaign.settings.memory_mb) as runner:
        problems = list(map(runner.runnable, present.values()))
        budget, calibration = campaign.settings.budget, stored.calibration
        portfolios, _ = prover.portfolios(
            needs_of(campaign, prover.name), problems, budget, runner.supervisors, calibration
        )
    campaign.listings = listings_of(portfolios, prover, list(present))
    if campaign.database.writable and not changed(campaign, provers):
        campaign.change_prover(stored, listings=[asdict(listing) for listing in campaign.listings])


def _listings(evidence: Evidence, mode: str) -> list[ModeListing]:
    return [listing for listing in evidence.campaign.listings if listing.name == mode]


def within_reach(evidence: Evidence, mode: str, spec: ScheduleSpec, as_designed: bool = False) -> ToCheck:
    """Returns the slices that a mode may start within the budget, apart from those known to be unsound."""
    found: dict[Strategy, Sequence[int] | None] = {}
    for listing in _listings(evidence, mode):
        slices = [part for part in listing.slices if not evidence.why_unsound(part, listing.prover)]
        ends = np.cumsum([part.designed_seconds if as_designed else part.seconds for part in slices])
        columns = [evidence.campaign.columns[problem] for problem in listing.problems]
        for part in slices[: 1 + np.searchsorted(ends, listing.haste * spec.budget * spec.cores)]:
            found.setdefault(evidence.strategy_of(part, listing.prover), columns)
    return found


def runs_as_designed(evidence: Evidence, mode: str) -> bool:
    """Whether the prover times the mode's slices as their authors meant. Vampire does so only with counters."""
    return not any(part.designed for listing in _listings(evidence, mode) for part in listing.slices)


def designed_slices(evidence: Evidence, mode: str, spec: ScheduleSpec) -> dict[str, list[tuple[Strategy, float]]]:
    """Returns the sound slices within reach as their authors meant them, by kind of problem, the commonest first.

    It is empty if the prover itself runs them so.
    """
    if runs_as_designed(evidence, mode):
        return {}
    listings = [listing for listing in _listings(evidence, mode) if listing.slices]
    reached = within_reach(evidence, mode, spec, as_designed=True)
    return {
        listing.kind: [
            (replace(strategy, name=part.designed[0]) if part.designed else strategy, part.designed_seconds)
            for part in listing.slices
            if (strategy := evidence.strategy_of(part, listing.prover)) in reached
        ]
        for listing in listings
    }


def can_be_called(evidence: Evidence, mode: str, spec: ScheduleSpec) -> bool:
    """Whether a schedule may call the mode itself, rather than copy its checked slices into a list.

    Where slices give up at once, the mode goes on to slices that were not checked. That risk is not taken once one of
    its slices has failed a check. Nor is a mode called whose listing ends before the budget does.
    """
    listings = _listings(evidence, mode)
    if any(
        evidence.why_unsound(part, listing.prover) and not part.known_fault
        for listing in listings
        for part in listing.slices
    ):
        return False
    slices = listings[0].slices if listings else ()
    return len(slices) <= 1 or sum(part.seconds for part in slices) >= spec.budget * spec.cores


def without_unsound(evidence: Evidence, prover: Prover, mode: str) -> tuple[list[str] | None, list[dict[str, Any]]]:
    """Returns the `skipped` argument for `Prover.baselines`, and a report on each slice that is then left out.

    The argument is None if the mode cannot run without its unsound slices.
    """
    slices = {part.line: part for listing in _listings(evidence, mode) for part in listing.slices}
    faults = {line: reason for line, part in slices.items() if (reason := evidence.why_unsound(part, prover.name))}
    newly_found = [line for line in faults if not slices[line].known_fault]
    sound = [line for line in slices if line not in faults]
    skipped = prover.settings_to_skip(newly_found, sound) if sound or not faults else None
    shared = {line: setting for line in sound if (setting := prover.skip_reason(line, skipped or ()))}
    reasons = faults | {line: f"has {setting}, as unsound ones do" for line, setting in shared.items()}
    left_out = [{"mode": mode, "slice": line, "reason": why, "sound": line in shared} for line, why in reasons.items()]
    return skipped, left_out
