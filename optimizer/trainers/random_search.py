"""Random strategies on as many problems as the time allows, at a short limit."""

from collections.abc import Iterator
from itertools import islice

from pydantic import Field

from optimizer.trainers.base import Options
from optimizer.trainers.scripted import Script, Scripted
from optimizer.values import Strategy, Trial

_PROBLEMS_PER_BATCH, _DRAWS_PER_STRATEGY = 8, 20


class RandomOptions(Options, frozen=True):
    """What is left out grows with the train time."""

    strategies: int | None = Field(None, ge=1, le=100_000)
    limit: float | None = Field(None, gt=0, le=1)  # a share of the budget


class RandomSearch(Scripted[RandomOptions]):
    option_type = RandomOptions

    def script(self) -> Script:
        count = self.options.strategies or round(10 * self.budgets**0.3 + 1)
        limit = self.share_of_budget(self.options.limit or self.budgets**0.4 / 300)
        while True:
            for chosen in self._groups(count):
                problems = self.first_problems(len(self.queue)).tolist()
                for start in range(0, len(problems), _PROBLEMS_PER_BATCH):
                    batch = problems[start : start + _PROBLEMS_PER_BATCH]
                    yield [Trial(problem, strategy, limit) for problem in batch for strategy in chosen]
            if limit >= self.task.frame.budget:
                return
            limit = min(4 * limit, self.task.frame.budget)  # every cell has been run

    def _groups(self, count: int) -> Iterator[list[Strategy]]:
        """Of strategies that no earlier group held, for as long as there are any."""
        offered, used = self.strategies(), set[Strategy]()
        while True:
            group = []
            for strategy in islice(offered, _DRAWS_PER_STRATEGY * count):
                if strategy not in used:
                    used.add(strategy)
                    group.append(strategy)
                if len(group) == count:
                    break
            if not group:
                return
            yield group
