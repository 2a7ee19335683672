"""The link between the loop and a trainer. It passes results on, and keeps contradicted answers from misleading it."""

from collections.abc import Sequence
from typing import Any

from slicewise.optimizer.runs.conflicts import Conflict, review_answers, second_opinions
from slicewise.optimizer.runs.table import Runs
from slicewise.optimizer.trainers.base import Plan, Trainer
from slicewise.optimizer.values import Outcome, Trial
from slicewise.prover_runner.execution.executors import Executor, TrialResult

_MOST_REVIEWS = 200  # in one training, since a baseline may plan after every single run


def made_runs(results: Sequence[TrialResult]) -> list[tuple[Trial, Outcome]]:
    """Leaves out the trials that could not be run."""
    return [(result.trial, result.outcome) for result in results if result.outcome]


class Steering:
    """Keeps its results in memory only. A campaign's subclass also stores them."""

    def __init__(self, trainer: Trainer[Any]) -> None:
        self.trainer = trainer
        self._latest = Plan([])
        self._examined: set[int] = set()
        self._next_review = 0.0

    def review(self) -> Sequence[Conflict]:
        """Bans the strategies that others contradict, and returns the problems with contradictory answers."""
        return review_answers(self.trainer.table)

    def tell(self, results: Sequence[TrialResult]) -> None:
        self.trainer.tell(Runs.of(made_runs(results)))

    def plan(self, told: Sequence[TrialResult], spent: float) -> list[Trial]:
        """Tells the trainer new results, and returns the next trials. Those that could settle a conflict come first.

        The loop calls it on a thread of its own, perhaps while earlier trials still run.
        """
        trainer = self.trainer
        self.tell(told)
        urgent = []
        if trainer.plans_ahead or spent >= self._next_review:
            self._next_review = spent + trainer.task.train_time / _MOST_REVIEWS
            opinions = second_opinions(trainer.table, self.review(), trainer.task.frame.budget)
            urgent = [trial for problem in opinions.keys() - self._examined for trial in opinions[problem]]
            self._examined |= opinions.keys()
        self._latest = trainer.ask(spent)
        return urgent + self._latest.trials

    def record(self, results: Sequence[TrialResult], spent: float) -> None:
        """Called as soon as runs finish, with the train time that has been spent in all."""

    def tick(self, executor: Executor) -> None:
        """Called at least once a second. It may raise to stop the training."""
