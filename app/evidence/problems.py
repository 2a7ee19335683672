"""Reading problem files: those that a user names, and those of a stored campaign."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from slicewise.app.store.records import ProblemRecord
from slicewise.app.system.progress import Watcher
from slicewise.optimizer.errors import InputError
from slicewise.optimizer.values import Conjectures
from slicewise.prover_runner.problems.problem import Problem
from slicewise.prover_runner.problems.reader import ProblemReader
from slicewise.prover_runner.problems.sets.discovery import ProblemFiles, collect, describe_skipped, find_problems

if TYPE_CHECKING:  # `features` needs no SQLAlchemy
    from slicewise.app.store.campaigns import Campaign


def read_problems(
    paths: Iterable[Path], watcher: Watcher, library: str | None = None, conjectures: Conjectures | None = None
) -> ProblemFiles:
    """Reads files, folders and lists of problems, and reports those that it has to skip."""
    files = find_problems(paths)
    watcher.begin("Reading problems", len(files))
    collection = collect(files, watcher.update, ProblemReader(library, conjectures))
    for line in describe_skipped(collection.skipped):
        watcher.say(f"Skipped {line}")
    return collection


class StoredProblems:
    """Reads a campaign's own problems again, with includes from the library that it was created with."""

    def __init__(self, campaign: "Campaign") -> None:
        self._name = campaign.name
        # The digest covers what several conjectures were taken to mean, so no problem is refused here for them.
        self._reader = ProblemReader(campaign.setup.library, campaign.settings.conjectures or Conjectures.ANY)

    def _read(self, record: ProblemRecord) -> Problem:
        return self._reader.read(Path(str(record.path))).shuffled(record.shuffle)

    def as_it_is_now(self, record: ProblemRecord) -> Problem | None:
        """Returns None if the file is gone or unreadable."""
        try:
            return self._read(record)
        except InputError:
            return None

    def if_unchanged(self, record: ProblemRecord) -> Problem | None:
        problem = self.as_it_is_now(record)
        return problem if problem and problem.digest == record.digest else None

    def all_unchanged(self, records: Sequence[ProblemRecord], watcher: Watcher) -> list[Problem]:
        """Refuses a file that has changed, since the stored runs are of its old content."""
        watcher.begin("Reading problems", len(records))
        problems = []
        for record in records:
            problems.append(self._read(record))
            if problems[-1].digest != record.digest:
                raise InputError(
                    f"{record.path} or one of its includes has changed since campaign {self._name} began; "
                    "restore it, or start a new campaign, which reuses the runs of all unchanged problems"
                )
            watcher.update(len(problems))
        return problems
