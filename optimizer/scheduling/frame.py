"""The limits that a schedule must fit, and the prover's own schedules that it must beat."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from slicewise.optimizer.arrays import Floats, Ints
from slicewise.optimizer.scheduling.steps import interleave, slice_lengths, stretch
from slicewise.optimizer.values import EVEN_SPLIT, Slice, Strategy, places

LENGTH_RATIO = 1.5  # the largest ratio between successive lengths that a slice may have
_REPEAT_RATIO = 2  # a strategy runs again only for this many times as long, since it starts over
_ONE_KIND = 0.75  # of the problems
_MOST_SLICES = 64  # the shortest slice is about the budget over this


@dataclass(frozen=True)
class Incumbent:
    """The slices that one of the prover's own modes runs on one kind of problem, and the training problems of that
    kind.
    """

    slices: Sequence[Slice]
    problems: Sequence[int]
    mode: str = "default"
    shortest_budget: float = 0.0  # the mode needs this many seconds
    is_elastic: bool = False  # whether its slices all shrink to fit less time, rather than being cut off


@dataclass(frozen=True)
class Frame:
    """The shape of a schedule: `budget` seconds on each of `cores`, in slices of whole steps of `grid` seconds."""

    budget: float
    grid: float
    incumbents: Sequence[Incumbent] = ()  # the usual mode comes first, and within a mode the commonest kind
    pace: float = 1.0  # a slice of t seconds is scored as if it lasted pace * t; see `shrunk`
    cores: int = 1

    @cached_property
    def steps(self) -> int:
        """The budget, in steps."""
        return int(self.budget / self.grid + 1e-6)

    @cached_property
    def lengths(self) -> Ints:
        """The lengths that a slice may have, in steps."""
        return slice_lengths(self.steps, max(self.steps // _MOST_SLICES, 1), LENGTH_RATIO)

    @cached_property
    def times(self) -> Floats:
        """The seconds at which each of `lengths` is scored."""
        return self.lengths * self.grid * self.pace

    @cached_property
    def modes(self) -> dict[str, list[Incumbent]]:
        """The incumbents of each mode that has a slice."""
        names = dict.fromkeys(incumbent.mode for incumbent in self.incumbents if incumbent.slices)
        return {name: [incumbent for incumbent in self.incumbents if incumbent.mode == name] for name in names}

    def has_one_kind(self, mode: str) -> bool:
        """Whether the mode runs the same slices on most problems, so that one list can stand for it."""
        sizes = [len(incumbent.problems) for incumbent in self.modes[mode]]
        return max(sizes) >= _ONE_KIND * sum(sizes)

    def as_one_list(self, mode: str, head: Sequence[Slice] = ()) -> list[Slice]:
        """Returns one schedule for all problems: `head`, and then the slices of the mode's incumbents, merged.

        Each kind of problem gets time in proportion to how common it is. A slice that adds little to one of
        `head` is left out. Where the mode lists too little to fill the budget, only its own slices are stretched.
        """
        turns = []
        for incumbent in self.modes[mode]:
            ends = np.cumsum([part.seconds for part in incumbent.slices])
            turns += list(zip(ends / len(incumbent.problems), incumbent.slices, strict=True))
        first = {part.strategy: part.seconds for part in head}
        rest: list[Slice] = []
        for _, part in sorted(turns, key=lambda turn: turn[0]):
            if part.seconds >= _REPEAT_RATIO * first.get(part.strategy, 0) and part not in rest:
                rest.append(part)
        room = self.budget * self.cores - sum(part.seconds for part in head)
        listed = sum(part.seconds for part in rest)
        least = 0 if self.modes[mode][0].is_elastic else 1
        rest = [replace(part, seconds=part.seconds * max(room / listed, least)) for part in rest]
        kept = self.cut([*head, *rest])
        return self.filled([replace(new, gain=old.gain) for old, new in zip([*head, *rest], kept, strict=False)])

    def shrunk(self, horizon: float) -> "Frame":
        """Returns a frame with the same slice lengths, scored as if the budget were at most `horizon` seconds."""
        return replace(self, pace=min(horizon / self.budget, 1))

    def seconds(self, steps: int) -> float:
        return round(int(steps) * self.grid, 6)

    def cut(self, slices: Sequence[Slice]) -> list[Slice]:
        """Returns the slices that start within the budget, rounded to the grid and cut off at the budget."""
        kept = []
        left = np.full(self.cores, self.steps)
        for part in slices:
            if left.any():
                steps = min(max(round(part.seconds / self.grid), 1), left.max())
                kept.append(Slice(part.strategy, self.seconds(steps)))
                left[left.argmax()] -= steps
        return kept

    def filled(self, slices: Sequence[Slice]) -> list[Slice]:
        """Scales each core's slices so that they fill the budget. A slice that comes to less than a step is dropped."""
        cores = np.array([core for _, core in places([part.seconds for part in slices], self.cores)])
        steps = np.array([round(part.seconds / self.grid) for part in slices])
        lanes = []
        for core in np.unique(cores):
            members = np.flatnonzero(cores == core)
            lanes.append(list(zip(members.tolist(), stretch(steps[members], self.steps).tolist(), strict=True)))
        return [replace(slices[index], seconds=self.seconds(length)) for index, length in interleave(lanes) if length]

    def fitted(self, incumbent: Incumbent) -> list[Slice]:
        """Returns what the incumbent runs in this budget."""
        return self.filled(incumbent.slices if incumbent.is_elastic else self.cut(incumbent.slices))

    def with_even_split(self, usual: Sequence[Incumbent]) -> "Frame":
        """Puts one more mode first, which shares the time equally among these incumbents of several provers."""
        share = Frame(min(self.budget * self.cores / len(usual), self.budget), self.grid)
        slices = [part for incumbent in usual for part in share.cut(incumbent.slices)]
        problems = sorted({problem for incumbent in self.incumbents for problem in incumbent.problems})
        return replace(self, incumbents=[Incumbent(slices, problems, EVEN_SPLIT, is_elastic=True), *self.incumbents])

    def credits(self, strategies: Sequence[Strategy], problems: int, credit: float) -> Floats:
        """Returns each strategy's head start: how many more of `problems` a rival must solve to take its place.

        It is credit * sqrt(problems) * the share of problems on which the prover's usual mode runs the strategy. Such a
        strategy was chosen on far more problems, while the best of many rivals leads partly by luck, which grows with
        the square root.
        """
        usual = [incumbent for incumbent in next(iter(self.modes.values()), []) if not incumbent.is_elastic]
        credits = np.zeros(len(strategies))
        governed = sum(len(incumbent.problems) for incumbent in usual)
        for incumbent in usual:
            members = {part.strategy for part in self.cut(incumbent.slices)}
            credits += np.array([strategy in members for strategy in strategies]) * len(incumbent.problems) / governed
        return credits * credit * np.sqrt(problems)
