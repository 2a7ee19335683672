"""The trainer `smbo`, whose search depends on its model."""

from slicewise.optimizer.runs.table import RunTable
from slicewise.optimizer.trainers.base import Plan, Task, Trainer
from slicewise.optimizer.trainers.smbo.breeding import Breeding
from slicewise.optimizer.trainers.smbo.racing import Racing
from slicewise.optimizer.trainers.smbo.rounds import SmboOptions


class Smbo(Trainer[SmboOptions]):
    """Breeds strategies under the low-rank model, and races them under any other."""

    option_type = SmboOptions
    plans_ahead = True

    def __init__(self, task: Task, table: RunTable, options: SmboOptions) -> None:
        super().__init__(task, table, options)
        self._search = (Breeding if options.model.name == "lowrank" else Racing)(task, table, options)
        self._search.asked = self.asked

    def plan(self, spent: float) -> Plan:
        return self._search.plan(spent)
