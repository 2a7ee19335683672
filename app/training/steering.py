"""What stands between the loop and a trainer, and keeps the trainer's table honest."""

from collections.abc import Sequence
from typing import Any

from slicewise.optimizer.runs.conflicts import Conflict, review_answers, second_opinions
from slicewise.optimizer.runs.table import Runs
from slicewise.optimizer.trainers.base import Plan, Trainer
from slicewise.optimizer.values import Trial
from slicewise.prover_runner.execution.executors import Executor, TrialResult

_REVIEWS = 200  # at most, as a baseline may plan for every single run


class Steering:
    """Stores nothing, and knows of no problem headers."""

    def __init__(self, trainer: Trainer[Any]) -> None:
        self.plans_ahead = trainer.plans_ahead
        self._trainer, self._latest = trainer, Plan([])
        self._examined: set[int] = set()
        self._next_review = 0.0

    def _review(self) -> Sequence[Conflict]:
        table = self._trainer.table
        verdict = review_answers(table)
        verdict.apply(table)
        return verdict.conflicts

    def plan(self, told: Sequence[TrialResult], spent: float) -> list[Trial]:
        """Called on a thread of its own, perhaps while earlier trials still run."""
        trainer, urgent = self._trainer, []
        trainer.tell(Runs.of([(result.trial, result.outcome) for result in told if result.outcome]))
        if trainer.plans_ahead or spent >= self._next_review:
            self._next_review = spent + trainer.task.train_time / _REVIEWS
            opinions = second_opinions(trainer.table, self._review(), trainer.task.frame.budget)
            urgent = [trial for problem in opinions.keys() - self._examined for trial in opinions[problem]]
            self._examined |= opinions.keys()
        self._latest = trainer.ask(spent)
        return urgent + self._latest.trials

    def record(self, results: Sequence[TrialResult], spent: float) -> None:
        """Called as soon as runs finish."""

    def tick(self, executor: Executor) -> None:
        """Called at least once a second. It raises to stop the training."""
