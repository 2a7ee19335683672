"""Spider-style search, after Bártek, Chvalovský and Suda (2024)."""

from collections.abc import Generator, Iterator
from dataclasses import replace
from itertools import count

import numpy as np
from pydantic import Field

from optimizer.table import Cell
from optimizer.trainers.base import Options
from optimizer.trainers.scripted import Script, Scripted
from optimizer.values import Origin, Strategy, Trial

_LONGEST_PROBE = 8  # in units of the shortest; the longest is the limit of the evaluation
_NEIGHBOURS, _FASTER = 4, 0.9


class SpiderOptions(Options, frozen=True):
    """What is left out grows with the train time."""

    problems: int | None = Field(None, ge=1)
    limit: float | None = Field(None, gt=0, le=1)  # a share of the budget


def luby() -> Iterator[int]:
    """1, 1, 2, 1, 1, 2, 4, ..."""
    for index in count(1):
        yield from (2**power for power in range((index & -index).bit_length()))


class Spider(Scripted[SpiderOptions]):
    """Probes unsolved problems. A strategy that solves one is tuned on it, and then run on all."""

    option_type = SpiderOptions

    def script(self) -> Script:
        limit = self.share_of_budget(self.options.limit or self.budgets**0.4 / 300)
        size = self.options.problems or self.task.train_time / limit / (10 * self.budgets**0.3)
        probes = zip(self.strategies(), luby(), strict=False)
        problems = self.first_problems(size)
        unsolved, failures = problems, 0
        for strategy, units in probes:
            problem = int(self.rng.choice(unsolved))
            yield [Trial(problem, strategy, round(limit * min(units / _LONGEST_PROBE, 1), 4))]
            failures += 1
            if self.solve_time(strategy, problem) < np.inf:
                strategy, failures = (yield from self._improved(strategy, problem)), 0
                yield [Trial(other, strategy, limit) for other in problems.tolist()]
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
