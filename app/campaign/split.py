"""Dividing a user's problems into those that train and those that are held out."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress, product
from pathlib import Path

from slicewise.app.campaign.inputs import ProblemSelection
from slicewise.app.evidence.problems import read_problems
from slicewise.app.store.records import ProblemRecord
from slicewise.app.system.progress import Watcher
from slicewise.optimizer.errors import InputError
from slicewise.optimizer.statistics.splits import hold_out
from slicewise.optimizer.values import Conjectures
from slicewise.prover_runner.problems.files import is_stream
from slicewise.prover_runner.problems.problem import Problem
from slicewise.prover_runner.problems.sets.discovery import describe_skipped
from slicewise.prover_runner.problems.sets.duplicates import are_duplicates
from slicewise.prover_runner.problems.sets.families import find_families

_FAMILIES_SHOWN = 12


@dataclass(frozen=True)
class Split:
    records: list[ProblemRecord]  # of all problems
    training: dict[int, Problem]  # by id
    notes: list[str]


def describe_split(records: Sequence[ProblemRecord], rule: str) -> str:
    held = Counter(record.family for record in records if record.held_out)
    shown = ", ".join(f"{family} ({size})" for family, size in held.most_common(_FAMILIES_SHOWN))
    more = f" and {len(held) - _FAMILIES_SHOWN} more" if len(held) > _FAMILIES_SHOWN else ""
    text = f"{len(records)} problems in {len({record.family for record in records})} families, by {rule}. "
    if not held:
        return text + "None is held out."
    return text + f"Training on {len(records) - held.total()}; holding out {held.total()}: {shown}{more}."


def _short_names(paths: Sequence[Path]) -> list[str]:
    names = [path.name for path in paths]
    if len(set(names)) == len(names):
        return names
    common = os.path.commonpath(paths)
    return [str(path.relative_to(common)) for path in paths]


def split_problems(
    selection: ProblemSelection, seed: int, watcher: Watcher, conjectures: Conjectures | None = None
) -> Split:
    """Reads the problems, drops duplicates, and holds out whole families."""
    for path in filter(is_stream, (*selection.paths, *selection.test)):
        raise InputError(f"{path}: a campaign reads its problems again and again, so save this one to a file")
    main = read_problems(selection.paths, watcher, selection.library, conjectures)
    test = read_problems(selection.test, watcher, selection.library, conjectures) if selection.test else None
    notes = [f"Skipped {line}" for part in (main, test) if part for line in describe_skipped(part.skipped)]

    def note(text: str) -> None:
        notes.append(text)
        watcher.say(text)

    # The test problems come first, so that a problem given on both sides keeps its held-out path.
    given = [*(test.problems if test else ()), *main.problems]
    distinct: dict[str, Problem] = {}
    for problem in given:
        distinct.setdefault(problem.digest, problem)
    if copies := len({problem.path for problem in given}) - len(distinct):
        note(f"{copies} problems repeat the content of another, and count once.")
    problems = list(distinct.values())
    families, rule = find_families([problem.path for problem in problems], selection.family)
    if test:
        tested = {problem.digest for problem in test.problems}
        held_out = [problem.digest in tested for problem in problems]
        sides = set(zip(families, held_out, strict=True))
        if shared := sum((family, False) in sides for family, held in sides if held):
            note(f"{shared} families lie on both sides of the --test split, which may flatter the result.")
    else:
        held_out = hold_out(families, selection.holdout, seed).tolist()

    unseen = list(compress(problems, held_out))
    others = [place for place, held in enumerate(held_out) if not held]
    repeats = are_duplicates([problems[place] for place in others], [p.features for p in unseen], unseen.__getitem__)
    if leaking := set(compress(others, repeats)):
        note(f"{len(leaking)} problems repeat a held-out one but for comments, names or order, and do not train.")
    kept = [place for place in range(len(problems)) if place not in leaking]
    if len(leaking) == len(others):
        raise InputError("every problem is held out, or repeats one that is, so none is left to train on")

    records = []
    for place, name in zip(kept, _short_names([problems[place].path for place in kept]), strict=True):
        problem = problems[place]
        facts = list(problem.features.values()), str(problem.path), problem.digest, problem.expected
        records.append(ProblemRecord(place, name, families[place], held_out[place], *facts))
    watcher.say(describe_split(records, rule))
    originals = [record for record in records if not record.held_out]
    for shuffle, record in product(range(1, selection.shuffles + 1), originals):
        copy = problems[record.id].shuffled(shuffle)
        records.append(
            replace(record, id=len(problems), name=f"{record.name} #{shuffle}", digest=copy.digest, shuffle=shuffle)
        )
        problems.append(copy)
    return Split(records, {record.id: problems[record.id] for record in records if not record.held_out}, notes)
