"""Reading a user's problems with progress, and finding a campaign's own again."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from slicewise.app.system.progress import Watcher
from slicewise.optimizer.errors import InputError
from slicewise.optimizer.values import Conjectures
from slicewise.prover_runner.problems.problem import Problem
from slicewise.prover_runner.problems.reader import ProblemReader
from slicewise.prover_runner.problems.sets.discovery import Collection, collect, describe_skipped, find_problems

if TYPE_CHECKING:
    from slicewise.app.store.campaigns import Campaign
    from slicewise.app.store.records import ProblemRecord


def read_problems(
    paths: Iterable[Path], watcher: Watcher, library: str | None = None, conjectures: Conjectures | None = None
) -> Collection:
    files = find_problems(paths)
    watcher.begin("Reading problems", len(files))
    collection = collect(files, watcher.update, ProblemReader(library, conjectures))
    for line in describe_skipped(collection.skipped):
        watcher.say(f"Skipped {line}")
    return collection


def own_reader(campaign: "Campaign") -> ProblemReader:
    """For the campaign's own problems only, as it takes includes from their library.

    The digest that `original` compares shows what several conjectures meant, so none is refused for having them.
    """
    return ProblemReader(campaign.setup.library, campaign.settings.conjectures or Conjectures.ANY)


def original(campaign: "Campaign", record: "ProblemRecord", reader: ProblemReader) -> Problem:
    """Stored runs speak of the files as they were, so any change is refused."""
    problem = reader.read(Path(str(record.path))).shuffled(record.shuffle)
    if problem.digest != record.digest:
        raise InputError(
            f"{record.path} or one of its includes has changed since campaign {campaign.name} began; "
            "restore it, or start a new campaign, which reuses the runs of all unchanged problems"
        )
    return problem


def original_if_present(campaign: "Campaign", record: "ProblemRecord", reader: ProblemReader) -> Problem | None:
    """A schedule needs only the runs, so the files may be gone or changed."""
    try:
        return original(campaign, record, reader)
    except InputError:
        return None


def reread(campaign: "Campaign", records: Sequence["ProblemRecord"], watcher: Watcher) -> list[Problem]:
    reader, problems = own_reader(campaign), []
    watcher.begin("Reading problems", len(records))
    for record in records:
        problems.append(original(campaign, record, reader))
        watcher.update(len(problems))
    return problems
