"""Dividing a user's problems into those that train and those that are held out."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress, product
from pathlib import Path

from slicewise.app.evidence.problems import read_problems
from slicewise.app.store.records import ProblemRecord
from slicewise.app.system.progress import Watcher
from slicewise.optimizer.errors import InputError
from slicewise.optimizer.statistics.splits import hold_out
from slicewise.optimizer.values import Conjectures
from slicewise.prover_runner.problems.files import is_stream
from slicewise.prover_runner.problems.problem import Problem
from slicewise.prover_runner.problems.sets.copies import are_copies
from slicewise.prover_runner.problems.sets.discovery import describe_skipped
from slicewise.prover_runner.problems.sets.families import find_families

_FAMILIES_SHOWN = 12


@dataclass(frozen=True)
class ProblemSelection:
    paths: Sequence[Path]
    holdout: float
    test: Sequence[Path] = ()
    family: str | None = None
    library: str | None = None  # in place of $TPTP
    shuffles: int = 0  # shuffled copies of each training problem


@dataclass(frozen=True)
class Split:
    """Training problems come first in both lists."""

    problems: list[Problem]
    records: list[ProblemRecord]
    notes: list[str]

    @property
    def training(self) -> list[Problem]:
        return [problem for problem, record in zip(self.problems, self.records, strict=True) if not record.held_out]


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
    for path in filter(is_stream, (*selection.paths, *selection.test)):
        raise InputError(f"{path}: a campaign reads its problems again and again, so save this one to a file")
    main = read_problems(selection.paths, watcher, selection.library, conjectures)
    test = read_problems(selection.test, watcher, selection.library, conjectures) if selection.test else None
    notes = [f"Skipped {line}" for part in (main, test) if part for line in describe_skipped(part.skipped)]
    # Held-out copies come first, so that a problem given on both sides never trains.
    given = [*(test.problems if test else ()), *main.problems]
    distinct: dict[str, Problem] = {}
    for problem in given:
        distinct.setdefault(problem.digest, problem)
    if copies := len({problem.path for problem in given}) - len(distinct):
        notes.append(f"{copies} problems repeat the content of another, and count once.")
        watcher.say(notes[-1])
    problems = list(distinct.values())
    paths = [problem.path for problem in problems]
    families, rule = find_families(paths, selection.family)
    if test:
        tested = {problem.digest for problem in test.problems}
        held_out = [problem.digest in tested for problem in problems]
        sides = set(zip(families, held_out, strict=True))
        if shared := sum((family, False) in sides for family, held in sides if held):
            notes.append(f"{shared} families lie on both sides of the --test split, which may flatter the result.")
            watcher.say(notes[-1])
    else:
        held_out = hold_out(families, selection.holdout, seed).tolist()
    tested_problems = list(compress(problems, held_out))
    others = [position for position, held in enumerate(held_out) if not held]
    repeats = are_copies(
        [problems[position] for position in others], [p.features for p in tested_problems], tested_problems.__getitem__
    )
    if leaking := set(compress(others, repeats)):
        notes.append(
            f"{len(leaking)} problems repeat a held-out one but for comments, names or order, and do not train."
        )
        watcher.say(notes[-1])
        kept = [position not in leaking for position in range(len(problems))]
        problems, paths = list(compress(problems, kept)), list(compress(paths, kept))
        families, held_out = list(compress(families, kept)), list(compress(held_out, kept))
    if all(held_out):
        raise InputError("every problem is held out, or repeats one that is, so none is left to train on")
    records = [
        ProblemRecord(name, family, held, list(p.features.values()), str(p.path), p.digest, p.expected)
        for p, name, family, held in zip(problems, _short_names(paths), families, held_out, strict=True)
    ]
    watcher.say(describe_split(records, rule))
    training = [(problem, record) for problem, record in zip(problems, records, strict=True) if not record.held_out]
    for shuffle, (problem, record) in product(range(1, selection.shuffles + 1), training):
        problems.append(problem.shuffled(shuffle))
        records.append(replace(record, name=f"{record.name} #{shuffle}", digest=problems[-1].digest, shuffle=shuffle))
    order = sorted(range(len(records)), key=lambda index: records[index].held_out)
    return Split([problems[index] for index in order], [records[index] for index in order], notes)
