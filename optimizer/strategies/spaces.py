"""The spaces of several provers as one source of strategies."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from slicewise.optimizer.strategies.space import Condition, Option, Source, Space
from slicewise.optimizer.values import PROVER_OPTION, Strategy


def _prefixed(prover: str, conditions: Iterable[Condition]) -> tuple[Condition, ...]:
    return tuple(replace(condition, option=f"{prover}:{condition.option}") for condition in conditions)


class Spaces(Source):
    """Samples each prover equally often. A strategy's neighbours are of its own prover."""

    def __init__(self, spaces: Iterable[Space]) -> None:
        self.by_prover = {space.prover: space for space in spaces}

    def sample(self, count: int, rng: np.random.Generator) -> list[Strategy]:
        counts = rng.multinomial(count, np.full(len(self.by_prover), 1 / len(self.by_prover))).tolist()
        drawn = [s for space, own in zip(self.by_prover.values(), counts, strict=True) for s in space.sample(own, rng)]
        return [drawn[index] for index in rng.permutation(len(drawn))]

    def neighbours(self, strategy: Strategy, count: int, rng: np.random.Generator) -> list[Strategy]:
        return self.by_prover[strategy.prover].neighbours(strategy, count, rng)

    def nearest(self, settings: Mapping[str, str], rng: np.random.Generator) -> Strategy:
        """`settings` are those of the `joint` space."""
        prover = settings[PROVER_OPTION]
        own = {name.removeprefix(f"{prover}:"): value for name, value in settings.items()}
        return self.by_prover[prover].nearest(own, rng)

    @cached_property
    def joint(self) -> Space:
        """One conditional space for configurators, whose first option chooses the prover. It names no strategies."""
        options = [Option(PROVER_OPTION, tuple(self.by_prover), default_share=1 / len(self.by_prover))]
        forbidden = []
        for prover, space in self.by_prover.items():
            for name, option in space.options.items():
                when = Condition(PROVER_OPTION, (prover,)), *_prefixed(prover, option.when)
                options.append(replace(option, name=f"{prover}:{name}", when=when, either=()))
            forbidden += [_prefixed(prover, clause) for clause in space.forbidden]
        return Space(options, str, forbidden)

    @staticmethod
    def joint_settings(strategy: Strategy) -> dict[str, str]:
        own = {f"{strategy.prover}:{name}": value for name, value in strategy.options.items()}
        return {PROVER_OPTION: strategy.prover} | own


def joined(spaces: Sequence[Space]) -> Source:
    return Spaces(spaces) if len(spaces) > 1 else spaces[0]


def spaces_in(source: Source) -> list[Space]:
    """Returns each prover's space, or none for a pool."""
    if isinstance(source, Spaces):
        return list(source.by_prover.values())
    return [source] if isinstance(source, Space) else []
