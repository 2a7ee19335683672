"""Finds and reads the problems in the files, folders and lists that a user names."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from slicewise.optimizer.errors import InputError
from slicewise.prover_runner.problems.files import is_stream
from slicewise.prover_runner.problems.problem import Problem
from slicewise.prover_runner.problems.reader import ProblemReader
from slicewise.prover_runner.text_files import read_entries

PROBLEM_SUFFIXES = (".p", ".tptp", ".fof", ".cnf", ".tff", ".thf", ".smt2", ".smt_in")
LIST_SUFFIXES = (".txt", ".list", ".lst")


@dataclass(frozen=True)
class ProblemFiles:
    """The result of reading a set of problem files."""

    problems: list[Problem]
    files: list[Path]  # the path of each problem, as the user gave it
    skipped: dict[str, list[Path]]  # unreadable files by error message, so that a missing include is reported once


def is_problem(name: str) -> bool:
    return not name.startswith(".") and name.lower().removesuffix(".gz").endswith(PROBLEM_SUFFIXES)


def _in_folder(folder: Path) -> Iterator[Path]:
    """Yields the problem files below a folder. It follows links, but skips loops and hidden folders."""
    for parent, folders, names in os.walk(folder, followlinks=True):
        here = Path(parent)
        above = {path.resolve() for path in (here, *here.parents)}
        folders[:] = [name for name in folders if not name.startswith(".") and (here / name).resolve() not in above]
        yield from (here / name for name in names if is_problem(name) and not is_stream(here / name))


def _in_list(listing: Path) -> Iterator[Path]:
    """Yields the problems that a list names, each by a path or by a TPTP name such as `PUZ001+1`."""
    for number, entry in read_entries(listing):
        entry = entry.strip('"')
        places = [listing.parent / entry, Path(entry).expanduser()]
        if library := os.environ.get("TPTP"):
            in_domain = Path(library, "Problems", entry[:3], f"{entry.removesuffix('.p')}.p")
            places += [Path(library, entry), in_domain]
        found = next(filter(os.path.exists, places), None)
        if found is None:
            raise InputError(f"{listing}: line {number}: no such problem: {entry}")
        yield from sorted(_in_folder(found)) if found.is_dir() else [found]


def find_problems(paths: Iterable[Path]) -> list[Path]:
    """Expands folders and lists into problem files, without repeats. Raises `InputError` if a path gives none."""
    found: list[Path] = []
    for path in paths:
        if not (path.exists() or is_stream(path)):
            raise InputError(f"{path}: no such file or folder")
        if path.is_dir():
            files = sorted(_in_folder(path))
        else:
            files = list(_in_list(path)) if path.name.lower().removesuffix(".gz").endswith(LIST_SUFFIXES) else [path]
        if not files:
            raise InputError(f"{path}: holds no problems (files ending in {', '.join(PROBLEM_SUFFIXES)})")
        found += files
    return list(dict.fromkeys(found))


def collect(
    files: Sequence[Path], progress: Callable[[int], None] = lambda _: None, reader: ProblemReader | None = None
) -> ProblemFiles:
    """Reads each file, and skips those that cannot be read. Raises `InputError` if all are skipped.

    `progress` is called after each file with the number done.
    """
    reader = reader or ProblemReader()
    problems, read = [], []
    skipped = defaultdict(list)
    for done, file in enumerate(files, start=1):
        try:
            problems.append(reader.read(file))
            read.append(file)
        except InputError as error:
            skipped[str(error)].append(file)
        except MemoryError:
            skipped["there is not enough memory to read it"].append(file)
        progress(done)
    if files and not problems:
        raise InputError("no problem could be read:\n" + "\n".join(describe_skipped(skipped)[:10]))
    return ProblemFiles(problems, read, dict(skipped))


def describe_skipped(skipped: dict[str, list[Path]]) -> list[str]:
    """Returns a line for each cause in `ProblemFiles.skipped`, naming its first file unless the cause already does."""
    lines = []
    for cause, files in skipped.items():
        others = f" and {len(files) - 1} more" if len(files) > 1 else ""
        lines.append(cause if f"{files[0].name}: " in cause and not others else f"{files[0]}{others}: {cause}")
    return lines
