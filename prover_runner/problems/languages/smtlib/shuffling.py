"""Shuffles an SMT-LIB problem without changing its meaning."""

import random
from collections import Counter
from dataclasses import replace

from slicewise.prover_runner.problems.languages.smtlib.commands import Command, Query, symbols_in


def shuffled_query(query: Query, seed: int) -> Query:
    """Permutes the assertions. Other commands come first, in their order, with any assertion whose name is used."""
    uses = Counter(symbol for command in query.commands for symbol in symbols_in(command.text))

    def is_free(command: Command) -> bool:
        return command.name == b"assert" and all(uses[label] == 1 for label in command.labels())

    free = list(filter(is_free, query.commands))
    random.Random(seed).shuffle(free)
    return replace(query, commands=[*(command for command in query.commands if not is_free(command)), *free])
