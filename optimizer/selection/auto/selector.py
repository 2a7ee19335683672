"""A schedule for one problem, fitted to the training problems that share its leaves in a forest."""

import io
from dataclasses import dataclass

import numpy as np

from slicewise.optimizer.arrays import Floats, Ints
from slicewise.optimizer.model.trees import Trees
from slicewise.optimizer.scheduling.curves import Outlook, trace
from slicewise.optimizer.scheduling.frame import Frame
from slicewise.optimizer.scheduling.ordering import quickest_first
from slicewise.optimizer.scheduling.steps import interleave, stretch
from slicewise.optimizer.scheduling.time_moves import move_time

_NEIGHBOURS, _SHARPNESS = 80, 1.5
_CANDIDATES, _UNITS = 24, 40
# A neighbour's time for a strategy is a loose guide, and the new problem may be harder or easier for all of them.
_BLUR, _SCALES = 0.35, (0.45, 1.0, 2.2)
_LEAST_FAILURE = np.float32(1e-3)
_BACKBONE_SHARE = 0.7

Lane = dict[int, int]  # the steps of each strategy on one core


@dataclass(frozen=True)
class Selector:
    """Plain arrays, so that it can be stored. `time` and `chance` are an `Outlook`'s, by problem and strategy."""

    trees: Trees
    members: Ints  # the problems of each leaf in turn
    ends: Ints  # where each node's members end
    time: Floats
    chance: Floats
    backbone: Ints  # rows of (core, strategy, length): a static schedule that takes most of the time, if any

    def to_bytes(self) -> bytes:
        buffer = io.BytesIO()
        np.savez(buffer, *self.trees, self.members, self.ends, self.time, self.chance, self.backbone)
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes) -> "Selector":
        arrays, count = list(np.load(io.BytesIO(content)).values()), len(Trees._fields)
        return cls(Trees(*arrays[:count]), *arrays[count:])

    def neighbours(self, features: Floats) -> tuple[Ints, Floats]:
        """Training problems and their weights."""
        leaves = self.trees.leaves_of(features)
        sizes = self.ends[leaves] - np.where(leaves > 0, self.ends[leaves - 1], 0)
        places = np.repeat(self.ends[leaves] - sizes.cumsum(), sizes) + np.arange(sizes.sum())
        shared = np.bincount(self.members[places], np.repeat(1 / sizes, sizes)) ** _SHARPNESS
        problems = np.flatnonzero(shared)
        problems = problems[np.argsort(-shared[problems], kind="stable")[:_NEIGHBOURS]]
        return problems, (shared[problems] / shared[problems].sum()).astype(np.float32)

    def _candidates(self, outlook: Outlook, weights: Floats, barred: list[int], budget: float) -> Ints:
        """In turn the best at solving, and at solving what few others do."""
        solves = outlook.chance / (1 + outlook.time / np.float32(budget / 2))
        merits = solves @ weights, solves @ (weights / (solves.sum(axis=0) + 0.5))
        order = np.argsort(np.minimum(*(np.argsort(np.argsort(-merit)) for merit in merits)), kind="stable")
        return order[~np.isin(order, barred)][:_CANDIDATES] if barred else order[:_CANDIDATES]

    def _backbone_lanes(self, frame: Frame) -> list[Lane]:
        lanes: list[Lane] = [{} for _ in range(frame.cores)]
        for core, lane in enumerate(lanes if len(self.backbone) else ()):
            _, rows, lengths = self.backbone[self.backbone[:, 0] == core].T
            steps = stretch(lengths, int(frame.steps * _BACKBONE_SHARE))
            lane.update(zip(rows[steps > 0].tolist(), steps[steps > 0].tolist(), strict=True))
        return lanes

    def _fill(self, lane: Lane, barred: list[int], outlook: Outlook, left: Floats, frame: Frame) -> None:
        """Gives out the rest of the lane's time, for the columns that are `left` unsolved."""
        room = frame.steps - sum(lane.values())
        rows = self._candidates(outlook, left.reshape(len(_SCALES), -1).sum(axis=0), barred, frame.budget)
        if not len(rows):
            return
        units, held = min(_UNITS, room), np.array([lane.get(row, 0) for row in rows.tolist()])
        steps = np.arange(units + 1) * room / units + held[:, None]
        failure = outlook.expected(rows.tolist(), steps[:, 1:] * frame.grid)
        failure += _LEAST_FAILURE
        if held.any():
            failure[held > 0] /= (
                outlook.expected(rows[held > 0].tolist(), steps[held > 0, :1] * frame.grid) + _LEAST_FAILURE
            )
        shares = move_time(failure, left)
        for row, more in zip(rows[shares > 0].tolist(), stretch(shares[shares > 0], room).tolist(), strict=True):
            lane[row] = lane.get(row, 0) + more

    def schedule(self, features: Floats, frame: Frame) -> list[tuple[int, int]]:
        """Slices, as a strategy's row and a number of the frame's steps."""
        problems, weights = self.neighbours(features)
        outlook = Outlook(self.time[problems].T, self.chance[problems].T, problems, _BLUR, _SCALES)
        columns, lanes = outlook.spread(weights).astype(np.float32), self._backbone_lanes(frame)
        for lane in lanes:
            left, given = columns, {row: steps for other in lanes for row, steps in other.items()}
            if given:
                failure = outlook.expected(list(given), np.array(list(given.values()))[:, None] * frame.grid)[:, 0]
                left = columns * ((failure + _LEAST_FAILURE).prod(axis=0) + np.float32(1e-30))
            self._fill(lane, list(given.keys() - lane.keys()), outlook, left / left.sum(), frame)
        ordered = []
        for slices in (list(lane.items()) for lane in lanes if lane):
            rows, steps = np.array(slices).T
            order = quickest_first(*trace(outlook, rows, steps * frame.grid), columns) if len(slices) > 1 else [0]
            ordered.append([slices[index] for index in order])
        return interleave(ordered)
