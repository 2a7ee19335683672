"""The trainer `smbo`, which breeds strategies if the space is large, and then races the best."""

import math
from dataclasses import replace

from slicewise.optimizer.runs.table import RunTable
from slicewise.optimizer.strategies.space import Source
from slicewise.optimizer.strategies.spaces import spaces_in
from slicewise.optimizer.trainers.base import Plan, Task, Trainer
from slicewise.optimizer.trainers.smbo.breeding import Breeding
from slicewise.optimizer.trainers.smbo.racing import Racing
from slicewise.optimizer.trainers.smbo.rounds import LONGER, Rounds, SmboOptions, lengthened
from slicewise.optimizer.trainers.smbo.shares import seconds_allowed
from slicewise.optimizer.trainers.smbo.survey import Survey

_MANY_OPTIONS = 12


def _is_large(source: Source) -> bool:
    options = (option for space in spaces_in(source) for option in space.options.values())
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
        self._survey = Survey(task, self.queue)

    def plan(self, spent: float) -> Plan:
        if trials := [trial for trial in self._survey.trials if self._racing.is_news(trial, LONGER)]:
            self.plans_ahead = False  # the first few results would set the limits for good
            return Plan(trials)
        self.plans_ahead = True
        if self._share and not self._breeding:
            # A share of the time that is left, so that a campaign that is given more time also finds new strategies.
            end = spent + self._share * (self.task.train_time - spent)
            self._breeding = Breeding(replace(self.task, train_time=end), self.table, self.options)
            self._breeding.asked = self.asked
        breeds = self._breeding and spent < self._breeding.task.train_time
        if self._breeding and breeds and (plan := self._within_shares(self._breeding, spent)).trials:
            return plan
        return self._within_shares(self._racing, spent)

    def _within_shares(self, stage: Rounds, spent: float) -> Plan:
        """Returns the stage's plan, without the trials that take a prover beyond its share of the time."""
        allowed = seconds_allowed(self.table, self.task.train_time - spent)
        stage.resting = {prover for prover, seconds in allowed.items() if seconds <= 0}
        stage.raise_limit(self._survey.least_limit(self.table, self.options.trainer.headroom))
        plan = stage.plan(spent)
        trials = []
        for trial in plan.trials:
            prover = trial.strategy.prover
            if (left := allowed.get(prover, math.inf)) > 0:
                trials.append(replace(trial, limit=lengthened(self.task, prover, trial.limit)))
                allowed[prover] = left - trials[-1].limit
        return replace(plan, trials=trials)
