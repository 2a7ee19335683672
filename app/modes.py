"""The prover's own modes as lists of strategies: what must be checked before one runs, and what it must leave out."""

from collections.abc import Sequence

import numpy as np

from app.evidence import Evidence
from app.store.records import Listing
from optimizer.values import Aim, Strategy
from prover_runner.provers.base import Prover


def _listings(evidence: Evidence, mode: str) -> list[Listing]:
    return [listing for listing in evidence.campaign.listings if listing.name == mode]


def within_reach(evidence: Evidence, mode: str, aim: Aim) -> dict[Strategy, Sequence[int] | None]:
    """The slices that it may start within the budget, each with the training problems that it is meant for."""
    found: dict[Strategy, Sequence[int] | None] = {}
    for listing in _listings(evidence, mode):
        slices = [part for part in listing.slices if not evidence.why_unsound(part)]
        count = 1 + int(
            np.searchsorted(np.cumsum([part.seconds for part in slices]), listing.haste * aim.budget * aim.cores)
        )
        for part in slices[:count]:
            found.setdefault(evidence.strategy_of(part), listing.problems)
    return found


def is_listed_far_enough(evidence: Evidence, mode: str, aim: Aim) -> bool:
    """A mode of one strategy has no more to list."""
    return all(
        len(listing.slices) == 1 or sum(part.seconds for part in listing.slices) >= aim.budget * aim.cores
        for listing in _listings(evidence, mode)[:1]
    )


def unsound_slices(evidence: Evidence, mode: str) -> dict[str, str]:
    """By name, with the reason."""
    slices = (part for listing in _listings(evidence, mode) for part in listing.slices)
    return {evidence.strategy_of(part).name: reason for part in slices if (reason := evidence.why_unsound(part))}


def settings_to_skip(evidence: Evidence, prover: Prover, mode: str) -> list[str] | None:
    """For `Prover.baselines`, which knows of the known faults itself. None if the mode cannot do without its slices."""
    slices = [part for listing in _listings(evidence, mode) for part in listing.slices if not part.known_fault]
    unsound = [part.line for part in slices if evidence.why_unsound(part)]
    if unsound and len(unsound) == len(slices):
        return None
    return prover.skipping(unsound, [part.line for part in slices if part.line not in unsound])
