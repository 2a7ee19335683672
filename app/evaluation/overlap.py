"""What problems that are to be evaluated share with those that a campaign trained on."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from slicewise.app.evidence.problems import original_if_present, own_reader
from slicewise.app.store.campaigns import Campaign
from slicewise.optimizer.errors import InputError
from slicewise.prover_runner.problems.problem import Problem
from slicewise.prover_runner.problems.sets.copies import are_copies
from slicewise.prover_runner.problems.sets.families import find_families


def copies_of_training(campaign: Campaign, problems: Sequence[Problem]) -> list[bool]:
    reader, records = own_reader(campaign), [record for record in campaign.training if not record.shuffle]
    features = [dict(zip(campaign.setup.feature_names, record.features, strict=True)) for record in records]
    return are_copies(problems, features, lambda position: original_if_present(campaign, records[position], reader))


def families_of(campaign: Campaign, problems: Sequence[Problem]) -> list[str]:
    """For problems from outside the campaign, by its own rule, so that a training family keeps its name."""
    by_path = {record.path: record.family for record in campaign.problems}
    # Where folders are the families, a folder of the same name elsewhere holds more of that family.
    folders = {Path(r.family).name: r.family for r in campaign.problems if r.family == str(Path(str(r.path)).parent)}
    paths = [problem.path for problem in problems]
    found = find_families(paths)[0]
    families = []
    for path, family in zip(paths, found, strict=True):
        unnamed = family in (path.name, str(path.parent))
        family = folders.get(path.parent.name, str(path) if family == path.name else family) if unnamed else family
        if campaign.setup.family_pattern:
            with suppress(InputError):  # a name that the pattern does not match is of no family that it made
                family = find_families([path], campaign.setup.family_pattern)[0][0]
        families.append(by_path.get(str(path), family))
    return families
