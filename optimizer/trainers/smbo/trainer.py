"""The trainer `smbo`, which breeds strategies if the space is large, and then races the best."""

from dataclasses import replace

from slicewise.optimizer.runs.table import RunTable
from slicewise.optimizer.strategies.space import Source, Space
from slicewise.optimizer.trainers.base import Plan, Task, Trainer
from slicewise.optimizer.trainers.smbo.breeding import Breeding
from slicewise.optimizer.trainers.smbo.racing import Racing
from slicewise.optimizer.trainers.smbo.rounds import SmboOptions

_MANY_OPTIONS = 12


def _is_large(source: Source) -> bool:
    options = source.options.values() if isinstance(source, Space) else ()
    return sum(len(option.values) > 1 for option in options) >= _MANY_OPTIONS


class Smbo(Trainer[SmboOptions]):
    """Breeding finds many candidates, but its few runs cannot tell which fail together. Racing measures that."""

    option_type = SmboOptions
    plans_ahead = True

    def __init__(self, task: Task, table: RunTable, options: SmboOptions) -> None:
        super().__init__(task, table, options)
        self._share = options.trainer.breeding * _is_large(task.source)
        self._breeding: Breeding | None = None
        self._racing = Racing(task, table, options, self._share)
        self._racing.asked = self.asked

    def plan(self, spent: float) -> Plan:
        if self._share and not self._breeding:
            # A share of the time that is left, so that a campaign that is given more time also finds new strategies.
            end = spent + self._share * (self.task.train_time - spent)
            self._breeding = Breeding(replace(self.task, train_time=end), self.table, self.options)
            self._breeding.asked = self.asked
        if self._breeding and spent < self._breeding.task.train_time and (plan := self._breeding.plan(spent)).trials:
            return plan
        return self._racing.plan(spent)
