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

_LONGEST_PROBE = 8  # in units of the shortest; the longest is the limit of the evaluation
_BARREN_PROBES = 64  # with no solve at all, after which the limit is too short for the prover
_NEIGHBOURS, _FASTER = 4, 0.9


class SpiderOptions(Options, frozen=True):
    """`Spider.defaults` stands in for what a user leaves out."""

    problems: int = Field(1, ge=1, le=10**9)
    limit: float = Field(1, gt=0, le=1)  # a share of the budget


def luby() -> Iterator[int]:
    """1, 1, 2, 1, 1, 2, 4, ..."""
    for index in count(1):
        yield from (2**power for power in range((index & -index).bit_length()))


class Spider(Scripted[SpiderOptions]):
    """Probes unsolved problems. A strategy that solves one is tuned on it, and then run on all."""

    option_type = SpiderOptions

    @staticmethod
    def defaults(train_time: float, budget: float) -> dict[str, float]:
        budgets = train_time / budget
        return {"problems": round(30 * budgets**0.3 + 1), "limit": min(budgets**0.4 / 300, 1)}

    def script(self) -> Script:
        limit = self.share_of_budget(self.options.limit)
        probes = zip(self.strategies(), luby(), strict=False)
        problems = self.first_problems(self.options.problems)
        unsolved, failures = problems, 0
        for strategy, units in probes:
            problem = int(self.rng.choice(unsolved))
            yield [Trial(problem, strategy, round(limit * min(units / _LONGEST_PROBE, 1), 4))]
            failures += 1
            if self.solve_time(strategy, problem) < np.inf:
                strategy, failures = (yield from self._improved(strategy, problem)), 0
                yield [Trial(other, strategy, limit) for other in problems.tolist()]
            elif failures == _BARREN_PROBES and not (self.table.state == Cell.SOLVED).any():
                limit, failures = min(4 * limit, self.task.frame.budget), 0
            elif failures < 4 * len(problems):
                continue
            else:  # what is left seems hopeless, so more problems come in
                problems, failures = self.first_problems(2 * len(problems)), 0
            solved = (self.table.state[:, problems] == Cell.SOLVED)[self.table.trusted()].any(axis=0)
            unsolved = problems[~solved] if not solved.all() else problems

    def _improved(self, strategy: Strategy, problem: int) -> Generator[list[Trial], None, Strategy]:
        """A neighbour must be clearly faster, since neutral changes make a strategy worse elsewhere."""
        while limit := round(_FASTER * self.solve_time(strategy, problem), 4):
            rivals = self.task.source.neighbours(strategy, _NEIGHBOURS, self.rng)
            rivals = [replace(rival, origin=Origin.SEARCH) for rival in rivals]
            yield [Trial(problem, rival, limit) for rival in rivals]
            best = min(rivals, key=lambda rival: self.solve_time(rival, problem), default=strategy)
            if self.solve_time(best, problem) >= limit:
                break
            strategy = best
        return strategy
