"""A campaign's prover, found again."""

from slicewise.app.store.campaigns import Campaign
from slicewise.optimizer.errors import InputError
from slicewise.optimizer.strategies.space import Space
from slicewise.prover_runner.provers.base import Needs, Prover
from slicewise.prover_runner.provers.registry import load_prover


def needs_of(campaign: Campaign) -> Needs:
    return Needs(campaign.settings.goal, **campaign.setup.needs)


def space_of(campaign: Campaign, prover: Prover) -> Space:
    from slicewise.prover_runner.spaces.restrictions import restricted_space  # loads NumPy

    settings = campaign.settings
    return restricted_space(prover, needs_of(campaign), settings.fix, settings.forbid, settings.space)


def prover_of(campaign: Campaign, binary: str | None = None) -> Prover:
    """The binary that it was trained with, or else the one that the user names."""
    settings = campaign.settings
    if settings.prover is None:
        raise InputError(
            f"campaign {campaign.name} holds recorded runs only, so there is no prover to run its schedule"
        )
    prover = load_prover(settings.prover, binary or settings.binary)
    if binary is None and prover.key != campaign.prover_key:
        raise InputError(
            f"{prover.binary} (or its description) has changed since campaign {campaign.name} began; "
            "name the binary to use with --binary"
        )
    return prover
