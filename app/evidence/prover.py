"""Loading a stored campaign's provers again."""

from collections.abc import Sequence

from slicewise.app.store.campaigns import Campaign
from slicewise.app.store.records import ProverRecord
from slicewise.app.store.settings import ProverChoice
from slicewise.optimizer.errors import InputError
from slicewise.prover_runner.problems.problem import Language
from slicewise.prover_runner.provers.base import Needs, Prover
from slicewise.prover_runner.provers.registry import load_prover, one_by_prover

Provers = dict[str, Prover]  # by name
Binaries = Sequence[str]  # the values of `--binary`


def needs_of(campaign: Campaign, prover: str) -> Needs:
    return Needs(campaign.settings.goal, **campaign.prover_named(prover).needs)


def choice_of(campaign: Campaign, prover: str) -> ProverChoice:
    if (choice := campaign.prover_named(prover).choice) is None:
        raise InputError(
            f"campaign {campaign.name} holds recorded runs only, so there is no prover to run its schedule"
        )
    return choice


def binaries_by_prover(campaign: Campaign, binaries: Binaries) -> dict[str, str]:
    return one_by_prover(binaries, [record.name for record in campaign.provers], "--binary")


def _load(campaign: Campaign, record: ProverRecord, binary: str | None) -> Prover:
    choice = choice_of(campaign, record.name)
    prover = load_prover(choice.prover, binary or choice.binary)
    prover.name = record.name  # the stored strategies carry this name
    prover.languages = tuple(map(Language, record.languages)) or prover.languages
    return prover


def present_provers(campaign: Campaign, binaries: Binaries = ()) -> Provers:
    """Returns adapters for `binaries`, and else for whatever is now where the campaign's binaries were."""
    named = binaries_by_prover(campaign, binaries)
    return {record.name: _load(campaign, record, named.get(record.name)) for record in campaign.provers}


def changed(campaign: Campaign, provers: Provers) -> list[Prover]:
    """Returns those that are not the binaries that trained."""
    return [prover for prover in provers.values() if prover.key != campaign.prover_named(prover.name).key]


def provers_of(campaign: Campaign, binaries: Binaries = ()) -> Provers:
    """As `present_provers`, but a binary that is not named must not have changed since training."""
    provers = present_provers(campaign, binaries)
    for prover in changed(campaign, provers):
        if prover.name not in binaries_by_prover(campaign, binaries):
            raise InputError(
                f"{prover.binary} (or its description) has changed since campaign {campaign.name} began; "
                "name the binary to use with --binary"
            )
    return provers
