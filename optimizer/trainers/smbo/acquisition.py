"""Which runs could change the schedule most, for the seconds that they cost."""

from dataclasses import dataclass

import numpy as np

from slicewise.optimizer.arrays import Floats, Ints
from slicewise.optimizer.model.beliefs import Beliefs, spread_ranks
from slicewise.optimizer.scheduling.frame import Frame
from slicewise.optimizer.scheduling.greedy import greedy, unsolved, unsolved_without_each
from slicewise.optimizer.values import Trial

SHORTEST_LIMIT = 0.01
LONGER = 1.4  # a cell is run again only with this many times its last limit
_RUN_OVERHEAD = 0.005
_DRAWS = 8
# A strategy's skill is gamma-distributed. Its shape grows slowly with the solves expected of its runs, because
# skill on one problem says little about the next.
_SKILL_SHAPE, _SHAPE_PER_SOLVE = 1.5, 0.05
_MEAN_SKILL = 0.7  # below 1, or the luckiest untried strategies would fill every draw
_LEAST_DOUBT = 0.1
_TYPICAL_RANK = 0.7  # near the mean of a problem's hidden ease


@dataclass(frozen=True)
class Stakes:
    """How much rides on each strategy and problem, in the schedules that the evidence leaves plausible."""

    presence: Floats  # the chance that a strategy is in the schedule
    seconds: Floats  # its slice when it is
    need: Floats  # the chance that it is in, and that the other slices fail the problem
    sway: Floats  # how far its result there bears on a choice that is still open
    coverage: float

    def flattened(self) -> "Stakes":
        """With every strategy and problem counting the same, so that only the model's doubt chooses runs."""
        ones, seconds = np.ones_like(self.presence), np.average(self.seconds, weights=self.presence)
        return Stakes(ones, ones * seconds, np.ones_like(self.need), np.ones_like(self.sway), self.coverage)


def plausible_stakes(beliefs: Beliefs, frame: Frame, rng: np.random.Generator) -> Stakes:
    """Builds schedules on posterior draws of each strategy's skill and each problem's ease."""
    worlds, (strategies, problems) = beliefs.worlds(frame.times), beliefs.state.shape
    need, seconds, count = np.zeros((strategies, problems), np.float32), np.zeros(strategies), np.zeros(strategies)
    shape, credits = _SKILL_SHAPE + _SHAPE_PER_SOLVE * beliefs.evidence, frame.credits(beliefs.strategies, problems)
    left = 0.0
    for ranks in rng.permuted(spread_ranks(_DRAWS, problems, rng), axis=0):
        failure = worlds.at(ranks, _MEAN_SKILL * rng.gamma(shape) / shape)
        allocation = greedy(failure, frame.lengths, frame.steps, np.ones(problems), credits)
        members = list(allocation)
        need[members] += unsolved_without_each(failure, allocation) / _DRAWS
        seconds[members] += frame.times[list(allocation.values())]
        count[members] += 1
        left += float(unsolved(failure, allocation).mean()) / _DRAWS
    presence, seconds = count / _DRAWS, seconds / np.maximum(count, 1)

    # A strategy that is sure of its place matters only on the problems that a doubtful one may be credited with.
    doubt = 1 - presence * (1 - _LEAST_DOUBT)
    length = np.abs(frame.times - seconds[:, None]).argmin(axis=1)
    solves = 1 - worlds.at(np.full(problems, _TYPICAL_RANK))[np.arange(strategies), length]
    claims = (presence * doubt)[:, None] * solves
    sway = doubt[:, None] + np.minimum(claims.sum(axis=0) - claims, 1)
    return Stakes(presence, seconds, need, sway, 1 - left)


def limit_ladder(first: float, budget: float) -> Floats:
    """The limits that runs may have. They double, so running a cell again at most doubles its cost."""
    ladder = first * 2.0 ** np.arange(-2, 8)
    return np.append(ladder[(ladder >= SHORTEST_LIMIT) & (ladder * LONGER < budget)], budget).round(4)


def best_runs(
    beliefs: Beliefs, members: Ints, stake: Floats, lengths: Floats, asked: Floats, ladder: Floats, seconds: float
) -> list[Trial]:
    """The runs of `members` that are worth most per second, as many as should take `seconds`.

    A run is worth its cell's `stake` times the variance that it takes out of whether the strategy's slice, of
    `lengths` seconds, solves the problem. `asked` holds the longest limit that each cell was given so far.
    """
    survival = np.exp(-beliefs.unseen_hazard(ladder, members))
    last = np.abs(np.log(ladder / lengths[:, None])).argmin(axis=1)
    fails_slice = survival[np.arange(len(members)), last][:, None, :]
    worth = stake[:, None, :] * (1 - survival) * fails_slice**2 / np.maximum(survival, 1e-6)
    worth *= (np.arange(len(ladder)) <= last[:, None])[:, :, None]
    worth *= ladder[:, None] > LONGER * np.maximum(asked, beliefs.time[members])[:, None, :]

    before = np.concatenate([np.ones_like(survival[:, :1]), survival[:, :-1]], axis=1)
    cost = np.cumsum(np.diff(ladder, prepend=0)[:, None] * (before + survival) / 2, axis=1) + _RUN_OVERHEAD
    # The last run that fits sets the price of a second, and each cell then takes the limit that gains most at it.
    merit = worth / cost
    for _ in range(2):
        rung = np.where(worth > 0, merit, -np.inf).argmax(axis=1)[:, None, :]
        gains, costs = (np.take_along_axis(values, rung, axis=1).ravel() for values in (worth, cost))
        order = np.argsort(-gains / costs, kind="stable")[: np.count_nonzero(gains)]
        chosen = order[: np.searchsorted(np.cumsum(costs[order]), seconds) + 1]
        if not len(chosen):
            return []
        merit = worth - cost * gains[chosen[-1]] / costs[chosen[-1]]
    rows, columns = np.divmod(chosen, len(beliefs.problems))
    return [
        Trial(int(beliefs.problems[column]), beliefs.strategies[members[row]], float(limit))
        for row, column, limit in zip(rows, columns, ladder[rung.ravel()[chosen]], strict=True)
    ]
