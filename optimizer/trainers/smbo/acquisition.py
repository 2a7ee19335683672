"""The acquisition function, which scores runs by how much they could change the schedule, per second of their cost."""

from dataclasses import dataclass

import numpy as np

from slicewise.optimizer.arrays import Floats, Ints
from slicewise.optimizer.model.beliefs import Beliefs, spread_ranks
from slicewise.optimizer.scheduling.frame import Frame
from slicewise.optimizer.scheduling.greedy import greedy, unsolved_without_each
from slicewise.optimizer.settings import SmboSettings
from slicewise.optimizer.trainers.smbo.rounds import LONGER, SHORTEST_LIMIT
from slicewise.optimizer.values import Trial

_RUN_OVERHEAD = 0.005  # seconds that are added to each run's expected cost
_TYPICAL_RANK = 0.7  # near the mean of a problem's hidden ease


@dataclass(frozen=True)
class Stakes:
    """How much each strategy and cell matters, averaged over schedules that are built on posterior draws."""

    presence: Floats  # by strategy: the chance that it is in the schedule
    seconds: Floats  # by strategy: the mean length of its slice when it is
    need: Floats  # by cell: the chance that the strategy is in the schedule, and that the other slices fail the problem
    sway: Floats  # by cell: how far its result bears on a choice that is still open

    def flattened(self) -> "Stakes":
        """Returns equal stakes for all cells, so that only the model's uncertainty chooses runs."""
        ones = np.ones_like(self.presence)
        seconds = np.average(self.seconds, weights=self.presence)
        return Stakes(ones, ones * seconds, np.ones_like(self.need), np.ones_like(self.sway))


def plausible_stakes(
    beliefs: Beliefs, frame: Frame, credits: Floats, settings: SmboSettings, rng: np.random.Generator
) -> Stakes:
    """Builds a greedy schedule on each of several posterior draws of the strategies' skills and the problems' eases."""
    worlds = beliefs.worlds(frame.times)
    strategies, problems = beliefs.state.shape
    draws = settings.draws
    need = np.zeros((strategies, problems), np.float32)
    seconds = np.zeros(strategies)
    count = np.zeros(strategies)
    # The spread of skill does not shrink with a strategy's runs, as skill on one problem says little about the next.
    shape = settings.skill_shape
    for ranks in rng.permuted(spread_ranks(draws, problems, rng), axis=0):
        failure = worlds.at(ranks, settings.mean_skill * rng.gamma(shape, size=strategies) / shape)
        allocation = greedy(failure, frame.lengths, frame.steps, np.ones(problems), credits)
        members = list(allocation)
        need[members] += unsolved_without_each(failure, allocation) / draws
        seconds[members] += frame.times[list(allocation.values())]
        count[members] += 1
    presence = count / draws
    seconds = seconds / np.maximum(count, 1)

    # A strategy that is sure of its place matters only on the problems that a doubtful one may be credited with.
    doubt = 1 - presence * (1 - settings.least_doubt)
    length = np.abs(frame.times - seconds[:, None]).argmin(axis=1)
    solves = 1 - worlds.at(np.full(problems, _TYPICAL_RANK))[np.arange(strategies), length]
    claims = (presence * doubt)[:, None] * solves
    sway = doubt[:, None] + np.minimum(claims.sum(axis=0) - claims, 1)
    return Stakes(presence, seconds, need, sway)


def limit_ladder(first: float, budget: float) -> Floats:
    """Returns the limits that runs may have: doubling from a quarter of the `first` limit, and then the budget."""
    ladder = first * 2.0 ** np.arange(-2, 8)
    return np.append(ladder[(ladder >= SHORTEST_LIMIT) & (ladder * LONGER < budget)], budget).round(4)


def best_runs(
    beliefs: Beliefs, members: Ints, stake: Floats, lengths: Floats, asked: Floats, ladder: Floats, seconds: float
) -> list[Trial]:
    """Returns the runs of the strategies `members` that are worth most per second, for about `seconds` in all.

    A run's worth is its cell's `stake` times the variance that it removes from whether the strategy's slice, of
    `lengths` seconds, solves the problem. With S(t) the chance that the cell is unsolved after t seconds:

        worth(limit) = stake * (1 - S(limit)) * S(slice)^2 / S(limit)

    Limits come from `ladder`. `asked` holds the longest limit that each cell has been given so far.
    """
    survival = np.exp(-beliefs.unseen_hazard(ladder, members))
    last = np.abs(np.log(ladder / lengths[:, None])).argmin(axis=1)
    fails_slice = survival[np.arange(len(members)), last][:, None, :]
    worth = stake[:, None, :] * (1 - survival) * fails_slice**2 / np.maximum(survival, 1e-6)
    worth *= (np.arange(len(ladder)) <= last[:, None])[:, :, None]
    worth *= ladder[:, None] > LONGER * np.maximum(asked, beliefs.time[members])[:, None, :]

    before = np.concatenate([np.ones_like(survival[:, :1]), survival[:, :-1]], axis=1)
    cost = np.cumsum(np.diff(ladder, prepend=0)[:, None] * (before + survival) / 2, axis=1) + _RUN_OVERHEAD
    # The first pass takes each cell's limit with the most worth per second. The last run that fits then sets a price
    # for a second, and the second pass takes each cell's limit with the most worth less cost at that price.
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
