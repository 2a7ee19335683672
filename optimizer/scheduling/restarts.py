"""Schedules in which a strategy may come back with a longer slice, so that quick solves come early."""

from dataclasses import replace

import numpy as np

from slicewise.optimizer.arrays import Floats
from slicewise.optimizer.scheduling.curves import Curves
from slicewise.optimizer.scheduling.frame import LENGTH_RATIO, Frame
from slicewise.optimizer.scheduling.greedy import EXPONENT
from slicewise.optimizer.scheduling.lanes import allocate_lanes
from slicewise.optimizer.scheduling.ordering import quickest_first, time_spent
from slicewise.optimizer.scheduling.steps import Steps, interleave, slice_lengths, stretch
from slicewise.optimizer.values import places

_STAGE_RATIO = 4.0  # the largest ratio between the ends of successive stages
_STAGE_SLICES = 16  # a stage's shortest slice is about its time over this
_FINEST = 2**-16  # the shortest slice of all, as a share of the budget
_LEAST_GAIN = 0.3  # the problems that a slice of `soonest` must be expected to add
_LEAST_SHARE = 1 / 32  # its least length, as a share of the time before it


def _extended_to_budget(slices: Steps, frame: Frame) -> Steps:
    """Gives each core's spare time to its last slice."""
    placed = places([steps for _, steps in slices], frame.cores)
    last = {core: place for place, (_, core) in enumerate(placed)}
    return [
        (row, frame.steps - round(start) if last[core] == place else steps)
        for place, ((row, steps), (start, core)) in enumerate(zip(slices, placed, strict=True))
    ]


def staged(curves: Curves, frame: Frame, credits: Floats) -> Steps:
    """Returns an anytime schedule, built in stages that each about quadruple the total time.

    Each stage solves the most of what the earlier ones leave. A strategy that comes back is scored by its chance given
    that its longest slice so far (`held`) has failed.
    """
    slices = Steps()
    done = 0
    held = dict[int, int]()
    for end in slice_lengths(frame.steps, max(int(frame.steps * _FINEST), 1), _STAGE_RATIO).tolist():
        room = end - done
        lengths = slice_lengths(room, max(room // _STAGE_SLICES, 1), LENGTH_RATIO)
        known, where = np.unique([*lengths, *held.values()], return_inverse=True)
        failure = curves.cautious(replace(frame, budget=frame.seconds(end)), known)
        before = failure[list(held), where[len(lengths) :]]
        failure = np.ascontiguousarray(failure[:, where[: len(lengths)]])
        failure[list(held)] = np.minimum((failure[list(held)] + 1e-9) / (before[:, None] + 1e-9), 1)
        weights = before.prod(axis=0) / float(curves.worlds)
        unused = credits.copy()
        unused[list(held)] = 0
        lanes = []
        for lane in filter(None, allocate_lanes(failure, lengths, room, frame.cores, weights, unused, EXPONENT)):
            steps = stretch(lengths[list(lane.values())], room)
            fails = failure[list(lane), list(lane.values())]
            order = quickest_first(fails, np.broadcast_to(steps[:, None], fails.shape), weights)
            lanes.append([(list(lane)[index], int(steps[index])) for index in order])
        for row, length in interleave(lanes):
            slices.append((row, length))
            held[row] = max(held.get(row, 0), length)
        if lanes:  # otherwise the next stage gets this one's time too
            done = end
    return _extended_to_budget(slices, frame)


def soonest(curves: Curves, frame: Frame) -> Steps:
    """Returns the greedy schedule for the least expected time (Streeter and Golovin 2008).

    Each slice is the one with the highest gain^EXPONENT per second that it is expected to run.
    """
    lengths = slice_lengths(frame.steps, max(int(frame.steps * _FINEST), 1), 1.4)
    failure = curves.cautious(frame, lengths)
    spent = time_spent(failure, lengths.astype(float))
    left = np.full(failure.shape[2], 1 / curves.worlds, np.float32)
    lanes = [Steps() for _ in range(frame.cores)]
    loads = np.zeros(frame.cores, int)
    while True:
        gains = left.sum() - failure @ left
        fits = (gains > _LEAST_GAIN) & (lengths <= frame.steps - loads.min()) & (lengths >= _LEAST_SHARE * loads.min())
        if not fits.any():
            break
        merit = np.where(fits, gains, 0) ** EXPONENT / (spent @ left + 1e-30)
        row, index = np.unravel_index(merit.argmax(), merit.shape)
        left *= failure[row, index]
        given = failure[row, index] + np.float32(1e-9)  # condition the strategy's curves on this slice failing
        spent[row] = np.minimum(spent[row] / given, lengths[:, None])
        failure[row] = np.minimum((failure[row] + np.float32(1e-9)) / given, 1)
        lanes[loads.argmin()].append((int(row), int(lengths[index])))
        loads[loads.argmin()] += lengths[index]
    return _extended_to_budget(interleave(lanes), frame)
