"""Finding where the problems of an evaluation overlap with those that a campaign trained on."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from slicewise.app.evidence.problems import StoredProblems
from slicewise.app.store.campaigns import Campaign
from slicewise.optimizer.errors import InputError
from slicewise.prover_runner.problems.problem import Problem
from slicewise.prover_runner.problems.sets.duplicates import are_duplicates
from slicewise.prover_runner.problems.sets.families import find_families


def copies_of_training(campaign: Campaign, problems: Sequence[Problem]) -> list[bool]:
    """Returns, for each problem, whether it repeats a training problem."""
    files = StoredProblems(campaign)
    records = [record for record in campaign.training if not record.shuffle]
    return are_duplicates(
        problems, list(map(campaign.features_of, records)), lambda place: files.if_unchanged(records[place])
    )


def families_of(campaign: Campaign, problems: Sequence[Problem]) -> list[str]:
    """Returns the families of outside problems by the campaign's own rule, so that a training family is recognised."""
    by_path = {record.path: record.family for record in campaign.problems}
    # Where folders are the families, a folder of the same name elsewhere holds more of that family.
    folders = {Path(r.family).name: r.family for r in campaign.problems if r.family == str(Path(str(r.path)).parent)}
    paths = [problem.path for problem in problems]
    families = []
    for path, family in zip(paths, find_families(paths)[0], strict=True):
        if family in (path.name, str(path.parent)):  # the file's name tells no family
            family = folders.get(path.parent.name, str(path) if family == path.name else family)
        if campaign.setup.family_pattern:
            with suppress(
                InputError
            ):  # a name that the pattern does not match belongs to none of the campaign's families
                family = find_families([path], campaign.setup.family_pattern)[0][0]
        families.append(by_path.get(str(path), family))
    return families
