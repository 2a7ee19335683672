"""The selector: it fits a schedule to the training problems that share a new problem's leaves in a forest."""

import io
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from slicewise.optimizer.arrays import Floats, Ints
from slicewise.optimizer.model.base import Inputs
from slicewise.optimizer.model.trees import Trees, comparable, find_leaves
from slicewise.optimizer.runs.simulator import Slices
from slicewise.optimizer.scheduling.curves import Outlook, trace
from slicewise.optimizer.scheduling.frame import Frame
from slicewise.optimizer.scheduling.ordering import quickest_first
from slicewise.optimizer.scheduling.steps import Steps, interleave, stretch
from slicewise.optimizer.scheduling.time_moves import move_time
from slicewise.optimizer.selection.auto.settings import AutoSettings

_LEAST_FAILURE = np.float32(1e-3)  # added to every chance of failure, so that one may divide by it
_ARRAYS = ("members", "ends", "time", "chance")


def longest_slices(slices: Slices) -> dict[int, float]:
    """Returns each strategy's longest slice. Only that one decides whether the strategy solves a problem."""
    return dict(sorted(slices, key=lambda part: part[1]))


@dataclass(frozen=True)
class Selector:
    """A fitted forest with the training results, as plain arrays, so that it can be stored and needs no refit."""

    trees: Trees
    members: Ints  # the training problems in each leaf, leaf after leaf
    ends: Ints  # for each node, where its problems end in `members`
    time: Floats  # `Outlook.time`, by problem and strategy
    chance: Floats  # `Outlook.chance`, likewise
    settings: AutoSettings = field(default_factory=AutoSettings)

    def to_bytes(self) -> bytes:
        """Returns a NumPy .npz file, with each array under its name."""
        buffer = io.BytesIO()
        np.savez(buffer, **self.trees._asdict(), **{name: getattr(self, name) for name in _ARRAYS})
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes) -> "Selector":
        arrays = np.load(io.BytesIO(content))
        return cls(Trees(*(arrays[name] for name in Trees._fields)), *(arrays[name] for name in _ARRAYS))

    def neighbours(self, features: Floats) -> tuple[Ints, Floats]:
        """Returns the training problems that share most leaves with a problem, and weights that sum to 1."""
        nothing, first = np.zeros((1, 0), np.float32), np.zeros(1, int)  # these trees split on the features alone
        (leaves,) = find_leaves(
            self.trees, Inputs(nothing, comparable(np.append(features, 0))[None], nothing, first, first)
        )
        sizes = self.ends[leaves] - np.where(leaves > 0, self.ends[leaves - 1], 0)
        places = np.repeat(self.ends[leaves] - sizes.cumsum(), sizes) + np.arange(sizes.sum())
        shared = np.bincount(self.members[places], np.repeat(1 / sizes, sizes)) ** self.settings.sharpness
        problems = np.flatnonzero(shared)
        problems = problems[np.argsort(-shared[problems], kind="stable")[: self.settings.neighbours]]
        return problems, (shared[problems] / shared[problems].sum()).astype(np.float32)

    def _candidates(self, outlook: Outlook, weights: Floats, budget: float, busy: Sequence[int]) -> Ints:
        """Takes strategies in turn from two rankings: by the neighbours solved, and by those that few others solve.

        Those that are `busy` on other cores are left out, unless there are no others.
        """
        solves = outlook.chance / (1 + outlook.time / np.float32(budget / 2))
        merits = solves @ weights, solves @ (weights / (solves.sum(axis=0) + 0.5))
        ranks = np.minimum(*(np.argsort(np.argsort(-merit)) for merit in merits))
        order = np.argsort(ranks, kind="stable")
        return np.array(
            ([row for row in order.tolist() if row not in busy] or order.tolist())[: self.settings.candidates]
        )

    def _one_core(self, outlook: Outlook, weights: Floats, frame: Frame, failed: Slices, busy: Sequence[int]) -> Steps:
        """Shares out one core's time, given that the slices in `failed` do not solve the problem."""
        tried = np.ones((len(outlook.time), len(weights)), np.float32)
        if longest := longest_slices(failed):
            seconds = np.array(list(longest.values()))[:, None]
            tried[list(longest)] = outlook.expected(list(longest), seconds)[:, 0] + _LEAST_FAILURE
        left = weights * (tried.prod(axis=0) + np.float32(1e-30))
        left /= left.sum()

        rows = self._candidates(outlook, left.reshape(outlook.worlds, -1).sum(axis=0), frame.budget, busy)
        units = min(self.settings.time_units, frame.steps)
        times = np.arange(1, units + 1) * frame.seconds(frame.steps) / units
        # A strategy that has failed for t seconds fails for u seconds with chance min(F(u) / F(t), 1).
        failure = outlook.expected(rows.tolist(), times)
        failure += _LEAST_FAILURE
        for place in np.flatnonzero(tried[rows].min(axis=1) < 1):
            failure[place] = np.minimum(failure[place] / tried[rows[place]], 1)
        shares = move_time(failure, left)

        rows, steps = rows[shares > 0], stretch(shares[shares > 0], frame.steps)
        order = quickest_first(*trace(outlook, rows, steps * frame.grid), left) if len(rows) > 1 else [0]
        return [(int(rows[index]), int(steps[index])) for index in order]

    def schedule(
        self, features: Floats | Sequence[float | None], opening: Slices, seconds: float, grid: float, cores: int = 1
    ) -> Steps:
        """Returns slices that fill `seconds` in steps of `grid`, for a problem that `opening` has failed to solve."""
        frame = Frame(seconds, grid, cores=cores)
        problems, weights = self.neighbours(np.array(features, float))
        settings = self.settings
        outlook = Outlook(self.time[problems].T, self.chance[problems].T, problems, settings.blur, settings.time_scales)
        columns = outlook.spread(weights).astype(np.float32)
        failed = list(opening)
        lanes: list[Steps] = []
        for _ in range(frame.cores):
            lanes.append(self._one_core(outlook, columns, frame, failed, [row for lane in lanes for row, _ in lane]))
            failed += [(row, steps * frame.grid) for row, steps in lanes[-1]]
        return interleave(lanes)
