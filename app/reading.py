"""Reading a user's problems with progress, and finding a campaign's own again."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from app.watch import Watcher
from optimizer.errors import InputError
from prover_runner.collection import Collection, collect, describe_skipped, find_problems
from prover_runner.problem import Problem
from prover_runner.problems import ProblemReader

if TYPE_CHECKING:
    from app.store.campaigns import Campaign
    from app.store.records import ProblemRecord


def read_problems(paths: Iterable[Path], watcher: Watcher, library: str | None = None) -> Collection:
    files = find_problems(paths)
    watcher.begin("Reading problems", len(files))
    collection = collect(files, watcher.update, library)
    for line in describe_skipped(collection.skipped):
        watcher.say(f"Skipped {line}")
    return collection


def reread(campaign: "Campaign", records: Sequence["ProblemRecord"], watcher: Watcher) -> list[Problem]:
    """Stored runs speak of the files as they were, so any change is refused."""
    reader = ProblemReader(campaign.setup.library)
    watcher.begin("Reading problems", len(records))
    problems = []
    for record in records:
        problems.append(reader.read(Path(str(record.path))).shuffled(record.shuffle))
        if problems[-1].digest != record.digest:
            raise InputError(
                f"{record.path} or one of its includes has changed since campaign {campaign.name} began; "
                "restore it, or start a new campaign, which reuses the runs of all unchanged problems"
            )
        watcher.update(len(problems))
    return problems
