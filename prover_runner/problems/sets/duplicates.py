"""Finds duplicates: problems that are equal up to comments, layout, and the names and order of their formulas."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import cache

from slicewise.prover_runner.problems.languages.statements import fingerprint
from slicewise.prover_runner.problems.problem import Problem
from slicewise.prover_runner.problems.rewriting import statements

Features = Mapping[str, float | None]
# Features that duplicates share. Comparing them first saves reading most files.
_SIZE = ("atoms", "variables", "function_occurrences", "predicates", "functions", "max_term_depth", "goal_atoms")


def _size(features: Features) -> tuple[float | None, ...]:
    return tuple(features[name] for name in _SIZE)


def are_duplicates(
    problems: Sequence[Problem], others: Sequence[Features], load: Callable[[int], Problem | None]
) -> list[bool]:
    """Returns, for each of `problems`, whether it duplicates one of the problems whose features are in `others`.

    `load(i)` reads the problem of `others[i]`, and is called only if that has the size of one of `problems`. It returns
    None if the file is gone, in which case equal features count as a duplicate.
    """
    by_size = defaultdict(list)
    for position, features in enumerate(others):
        by_size[_size(features)].append(position)

    @cache
    def known(size: tuple[float | None, ...]) -> tuple[set[bytes], list[Features]]:
        """Returns the fingerprints of the others of this size, and the features of those whose file is gone."""
        loaded = {position: load(position) for position in by_size[size]}
        gone = [others[position] for position, problem in loaded.items() if problem is None]
        return {fingerprint(statements(problem)) for problem in loaded.values() if problem}, gone

    def is_copy(problem: Problem) -> bool:
        fingerprints, gone = known(_size(problem.features))
        if any(features.items() <= problem.features.items() for features in gone):
            return True
        return bool(fingerprints) and fingerprint(statements(problem)) in fingerprints

    return list(map(is_copy, problems))
