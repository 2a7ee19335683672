"""What a schedule must fit, and what it must beat."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from slicewise.optimizer.arrays import Floats, Ints
from slicewise.optimizer.scheduling.steps import interleave, slice_lengths, stretch
from slicewise.optimizer.values import Slice, Strategy, places

_LENGTH_RATIO = 1.5
_MOST_SLICES = 64
_CREDIT = 0.07  # times the square root of the number of problems, as luck grows


@dataclass(frozen=True)
class Incumbent:
    """What one of the prover's own modes runs on some of the training problems."""

    slices: Sequence[Slice]
    problems: Sequence[int]
    mode: str = "default"


@dataclass(frozen=True)
class Frame:
    budget: float
    grid: float
    incumbents: Sequence[Incumbent] = ()  # the prover's usual mode first, and in each the commonest kind
    pace: float = 1.0  # seconds that are judged, for each second of a slice
    cores: int = 1

    @cached_property
    def steps(self) -> int:
        return int(self.budget / self.grid + 1e-6)

    @cached_property
    def lengths(self) -> Ints:
        """The lengths that a slice may have, in steps."""
        return slice_lengths(self.steps, max(self.steps // _MOST_SLICES, 1), _LENGTH_RATIO)

    @cached_property
    def times(self) -> Floats:
        return self.lengths * self.grid * self.pace

    @cached_property
    def modes(self) -> dict[str, list[Incumbent]]:
        """The incumbents of each mode that has a slice."""
        names = dict.fromkeys(incumbent.mode for incumbent in self.incumbents if incumbent.slices)
        return {name: [incumbent for incumbent in self.incumbents if incumbent.mode == name] for name in names}

    def as_one_list(self, mode: str, head: Sequence[Slice] = ()) -> list[Slice]:
        """`head`, and then the mode's slices. Each kind of problem gets time in proportion to how common it is."""
        turns = [
            (start / len(incumbent.problems), part)
            for incumbent in self.modes[mode]
            for start, part in zip(
                np.cumsum([part.seconds for part in incumbent.slices]), incumbent.slices, strict=True
            )
        ]
        first = {part.strategy: part.seconds for part in head}
        rest: list[Slice] = []
        for _, part in sorted(turns, key=lambda turn: turn[0]):
            if part.seconds > first.get(part.strategy, 0) and part not in rest:
                rest.append(part)
        kept = self.cut([*head, *rest])
        return self.filled([replace(new, gain=old.gain) for old, new in zip([*head, *rest], kept, strict=False)])

    def shrunk(self, horizon: float) -> "Frame":
        """The same schedules, judged as if the whole budget lasted no longer than `horizon`."""
        return replace(self, pace=min(horizon / self.budget, 1))

    def seconds(self, steps: int) -> float:
        return round(int(steps) * self.grid, 6)

    def cut(self, slices: Sequence[Slice]) -> list[Slice]:
        """As much of a portfolio as runs within the budget."""
        kept, left = [], np.full(self.cores, self.steps)
        for part in slices:
            if left.any():
                steps = min(max(round(part.seconds / self.grid), 1), left.max())
                kept.append(Slice(part.strategy, self.seconds(steps)))
                left[left.argmax()] -= steps
        return kept

    def filled(self, slices: Sequence[Slice]) -> list[Slice]:
        """With each core's slices scaled to the budget. One that comes to less than a step is dropped."""
        cores = np.array([core for _, core in places([part.seconds for part in slices], self.cores)])
        steps, lanes = np.array([round(part.seconds / self.grid) for part in slices]), []
        for core in np.unique(cores):
            members = np.flatnonzero(cores == core)
            lanes.append(list(zip(members.tolist(), stretch(steps[members], self.steps).tolist(), strict=True)))
        return [replace(slices[index], seconds=self.seconds(length)) for index, length in interleave(lanes) if length]

    def credits(self, strategies: Sequence[Strategy], problems: int) -> Floats:
        """How many of `problems` a rival must gain over each strategy to take its place.

        The portfolio's strategies earned theirs on far more problems, and the best of many rivals is partly lucky.
        """
        usual = next(iter(self.modes.values()), [])
        credits, governed = np.zeros(len(strategies)), sum(len(incumbent.problems) for incumbent in usual)
        for incumbent in usual:
            members = {part.strategy for part in self.cut(incumbent.slices)}
            credits += np.array([strategy in members for strategy in strategies]) * len(incumbent.problems) / governed
        return credits * _CREDIT * np.sqrt(problems)
