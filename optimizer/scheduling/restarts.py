"""Schedules in which a strategy may come back with a longer slice, so that quick solves come early."""

from dataclasses import replace

import numpy as np

from slicewise.optimizer.arrays import Floats
from slicewise.optimizer.scheduling.curves import Curves
from slicewise.optimizer.scheduling.frame import Frame
from slicewise.optimizer.scheduling.greedy import EXPONENT
from slicewise.optimizer.scheduling.lanes import allocate_lanes
from slicewise.optimizer.scheduling.ordering import quickest_first, time_spent
from slicewise.optimizer.scheduling.steps import Steps, interleave, slice_lengths, stretch
from slicewise.optimizer.values import places

_STAGE_RATIO, _STAGE_SLICES = 4.0, 16
_FINEST = 2**-16  # of the budget
_LEAST_GAIN, _LEAST_SHARE = 0.3, 1 / 32  # problems that a slice adds; and its length, of the time before it


def _running_on(slices: Steps, frame: Frame) -> Steps:
    """Where nothing was left to solve, each core's last slice gets the spare time."""
    placed = places([steps for _, steps in slices], frame.cores)
    last = {core: place for place, (_, core) in enumerate(placed)}
    return [
        (row, frame.steps - round(start) if last[core] == place else steps)
        for place, ((row, steps), (start, core)) in enumerate(zip(slices, placed, strict=True))
    ]


def staged(curves: Curves, frame: Frame, credits: Floats) -> Steps:
    """Each stage quadruples the time, and solves the most that the stages before it have left."""
    slices, done, held = Steps(), 0, dict[int, int]()
    for end in slice_lengths(frame.steps, max(int(frame.steps * _FINEST), 1), _STAGE_RATIO).tolist():
        room = end - done
        lengths = slice_lengths(room, max(room // _STAGE_SLICES, 1), 1.5)
        known, where = np.unique([*lengths, *held.values()], return_inverse=True)
        failure = curves.cautious(replace(frame, budget=frame.seconds(end)), known)
        before = failure[list(held), where[len(lengths) :]]
        failure = np.ascontiguousarray(failure[:, where[: len(lengths)]])
        failure[list(held)] = np.minimum((failure[list(held)] + 1e-9) / (before[:, None] + 1e-9), 1)
        weights, unused = before.prod(axis=0) / float(curves.worlds), credits.copy()
        unused[list(held)] = 0
        lanes = []
        for lane in filter(None, allocate_lanes(failure, lengths, room, frame.cores, weights, unused, EXPONENT)):
            steps, fails = stretch(lengths[list(lane.values())], room), failure[list(lane), list(lane.values())]
            order = quickest_first(fails, np.broadcast_to(steps[:, None], fails.shape), weights)
            lanes.append([(list(lane)[index], int(steps[index])) for index in order])
        for row, length in (chosen := interleave(lanes)):
            held[row] = max(held.get(row, 0), length)
        slices, done = slices + chosen, end if chosen else done
    return _running_on(slices, frame)


def soonest(curves: Curves, frame: Frame) -> Steps:
    """Each slice is the one that solves most per second that it is expected to run (Streeter and Golovin 2008)."""
    lengths = slice_lengths(frame.steps, max(int(frame.steps * _FINEST), 1), 1.4)
    failure = curves.cautious(frame, lengths)
    spent, left = time_spent(failure, lengths.astype(float)), np.full(failure.shape[2], 1 / curves.worlds, np.float32)
    lanes, loads = [Steps() for _ in range(frame.cores)], np.zeros(frame.cores, int)
    while True:
        gains = left.sum() - failure @ left
        fits = (gains > _LEAST_GAIN) & (lengths <= frame.steps - loads.min()) & (lengths >= _LEAST_SHARE * loads.min())
        if not fits.any():
            break
        merit = np.where(fits, gains, 0) ** EXPONENT / (spent @ left + 1e-30)
        row, index = np.unravel_index(merit.argmax(), merit.shape)
        left *= failure[row, index]
        given = failure[row, index] + np.float32(1e-9)  # it has failed so far
        spent[row] = np.minimum(spent[row] / given, lengths[:, None])
        failure[row] = np.minimum((failure[row] + np.float32(1e-9)) / given, 1)
        lanes[loads.argmin()].append((int(row), int(lengths[index])))
        loads[loads.argmin()] += lengths[index]
    return _running_on(interleave(lanes), frame)
