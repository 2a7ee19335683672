"""Loading a stored campaign's prover again."""

from slicewise.app.store.campaigns import Campaign
from slicewise.app.store.settings import ProverChoice
from slicewise.optimizer.errors import InputError
from slicewise.prover_runner.provers.base import Needs, Prover
from slicewise.prover_runner.provers.registry import load_prover


def needs_of(campaign: Campaign) -> Needs:
    return Needs(campaign.settings.goal, **campaign.prover.needs)


def choice_of(campaign: Campaign) -> ProverChoice:
    if campaign.prover.choice is None:
        raise InputError(
            f"campaign {campaign.name} holds recorded runs only, so there is no prover to run its schedule"
        )
    return campaign.prover.choice


def prover_of(campaign: Campaign, binary: str | None = None) -> Prover:
    """Returns the adapter for `binary`. The default is the binary that trained, which must not have changed."""
    choice = choice_of(campaign)
    prover = load_prover(choice.prover, binary or choice.binary)
    if binary is None and prover.key != campaign.prover.key:
        raise InputError(
            f"{prover.binary} (or its description) has changed since campaign {campaign.name} began; "
            "name the binary to use with --binary"
        )
    prover.name = campaign.prover.name  # the stored strategies carry this name
    return prover
