"""Spider-style search, after Bártek, Chvalovský and Suda (2024)."""

from collections.abc import Generator, Iterator
from dataclasses import replace
from itertools import count

import numpy as np
from pydantic import Field

from slicewise.optimizer.runs.table import Cell
from slicewise.optimizer.trainers.base import Options
from slicewise.optimizer.trainers.baselines.scripted import Script, Scripted
from slicewise.optimizer.values import Origin, Strategy, Trial

_LONGEST_PROBE = 8  # the full limit, in units of the shortest probe
_BARREN_PROBES = 64  # if this many probes solve nothing at all, they are too short for the prover
_NEIGHBOURS = 4  # tried at each step of improving a strategy
_FASTER = 0.9  # a neighbour must take less than this share of the time


class SpiderOptions(Options, frozen=True):
    """A number that the user leaves out comes from `Spider.defaults`, not from the placeholder here."""

    problems: int = Field(1, ge=1, le=10**9)  # how many problems are used at first
    limit: float = Field(1, gt=0, le=1)  # a share of the budget


def luby() -> Iterator[int]:
    """Yields Luby's sequence: 1, 1, 2, 1, 1, 2, 4, ..."""
    for index in count(1):
        yield from (2**power for power in range((index & -index).bit_length()))


class Spider(Scripted[SpiderOptions]):
    """Probes unsolved problems with random strategies. One that solves a problem is tuned on it, then run on all."""

    option_type = SpiderOptions

    @staticmethod
    def defaults(train_time: float, budget: float) -> dict[str, float]:
        budgets = train_time / budget
        return {"problems": round(30 * budgets**0.3 + 1), "limit": min(budgets**0.4 / 300, 1)}

    def script(self) -> Script:
        limit = self.share_of_budget(self.options.limit)
        shortest = limit / _LONGEST_PROBE
        probes = zip(self.strategies(), luby(), strict=False)
        problems = self.first_problems(self.options.problems)
        unsolved, failures = problems, 0
        for strategy, units in probes:
            problem = int(self.rng.choice(unsolved))
            yield [Trial(problem, strategy, round(min(shortest * units, limit), 4))]
            failures += 1
            if self.solve_time(strategy, problem) < np.inf:
                strategy = yield from self._improved(strategy, problem)
                failures = 0
                yield [Trial(other, strategy, limit) for other in problems.tolist()]
            elif failures == _BARREN_PROBES and not (self.table.state == Cell.SOLVED).any():
                shortest = min(4 * shortest, self.task.frame.budget)
                limit = max(limit, shortest)
                failures = 0
            elif failures < 4 * len(problems):
                continue
            else:  # what is left seems hopeless, so more problems come in
                problems = self.first_problems(2 * len(problems))
                failures = 0
            solved = (self.table.state[:, problems] == Cell.SOLVED)[self.table.trusted()].any(axis=0)
            unsolved = problems[~solved] if not solved.all() else problems

    def _improved(self, strategy: Strategy, problem: int) -> Generator[list[Trial], None, Strategy]:
        """Hill-climbs on one problem. A neighbour must be clearly faster, as neutral changes do harm elsewhere."""
        while limit := round(_FASTER * self.solve_time(strategy, problem), 4):
            rivals = self.task.source.neighbours(strategy, _NEIGHBOURS, self.rng)
            rivals = [replace(rival, origin=Origin.SEARCH) for rival in rivals]
            yield [Trial(problem, rival, limit) for rival in rivals]
            best = min(rivals, key=lambda rival: self.solve_time(rival, problem), default=strategy)
            if self.solve_time(best, problem) >= limit:
                break
            strategy = best
        return strategy
