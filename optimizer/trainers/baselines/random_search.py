"""Random strategies on as many problems as the time allows, at a short limit."""

from collections.abc import Iterator
from itertools import islice

from pydantic import Field

from slicewise.optimizer.trainers.base import Options
from slicewise.optimizer.trainers.baselines.scripted import Script, Scripted
from slicewise.optimizer.values import Strategy, Trial

_PROBLEMS_PER_BATCH = 8
_DRAWS_PER_STRATEGY = 20  # the attempts to draw a strategy that has not been used


class RandomOptions(Options, frozen=True):
    """A number that the user leaves out comes from `RandomSearch.defaults`, not from the placeholder here."""

    strategies: int = Field(1, ge=1, le=100_000)  # how many run together on each problem
    limit: float = Field(1, gt=0, le=1)  # a share of the budget


class RandomSearch(Scripted[RandomOptions]):
    option_type = RandomOptions

    @staticmethod
    def defaults(train_time: float, budget: float) -> dict[str, float]:
        budgets = train_time / budget
        return {"strategies": round(10 * budgets**0.3 + 1), "limit": min(budgets**0.4 / 300, 1)}

    def script(self) -> Script:
        limit = self.share_of_budget(self.options.limit)
        while True:
            for chosen in self._groups(self.options.strategies):
                problems = self.first_problems(len(self.queue)).tolist()
                for start in range(0, len(problems), _PROBLEMS_PER_BATCH):
                    batch = problems[start : start + _PROBLEMS_PER_BATCH]
                    yield [Trial(problem, strategy, limit) for problem in batch for strategy in chosen]
            if limit >= self.task.frame.budget:
                return
            limit = min(4 * limit, self.task.frame.budget)  # every cell has been run

    def _groups(self, count: int) -> Iterator[list[Strategy]]:
        """Yields groups of up to `count` strategies that no earlier group held, for as long as there are any."""
        offered = self.strategies()
        used = set[Strategy]()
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
