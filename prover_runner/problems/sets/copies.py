"""Finds problems that repeat others, perhaps with other comments, layout, or names and order of formulas."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import cache

from slicewise.prover_runner.problems.languages.statements import fingerprint
from slicewise.prover_runner.problems.problem import Problem
from slicewise.prover_runner.problems.reader import ProblemReader

Features = Mapping[str, float | None]
_SIZE = ("atoms", "variables", "function_occurrences", "predicates", "functions", "max_term_depth", "goal_atoms")


def _size(features: Features) -> tuple[float | None, ...]:
    return tuple(features[name] for name in _SIZE)


def are_copies(
    problems: Sequence[Problem], others: Sequence[Features], load: Callable[[int], Problem | None]
) -> list[bool]:
    """Whether each problem repeats one of `others`, which are read only where their size is the same.

    `load` gives the one at a position, or None if its file is gone. Equal features must then decide.
    """
    reader, by_size = ProblemReader(), defaultdict(list)
    for position, features in enumerate(others):
        by_size[_size(features)].append(position)

    @cache
    def known(size: tuple[float | None, ...]) -> tuple[set[bytes], list[Features]]:
        loaded = {position: load(position) for position in by_size[size]}
        gone = [others[position] for position, problem in loaded.items() if problem is None]
        return {fingerprint(reader.statements(problem)) for problem in loaded.values() if problem}, gone

    def is_copy(problem: Problem) -> bool:
        fingerprints, gone = known(_size(problem.features))
        if any(features.items() <= problem.features.items() for features in gone):
            return True
        return bool(fingerprints) and fingerprint(reader.statements(problem)) in fingerprints

    return list(map(is_copy, problems))
