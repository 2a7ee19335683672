"""The Python API. It needs neither a store nor a prover."""

from collections.abc import Iterable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from slicewise.app.training.steering import Steering, made_runs
from slicewise.optimizer.errors import InputError, NoScheduleError
from slicewise.optimizer.runs.conflicts import review_answers
from slicewise.optimizer.runs.table import Runs, RunTable
from slicewise.optimizer.scheduling.frame import Frame
from slicewise.optimizer.scheduling.static import learn_slices
from slicewise.optimizer.strategies.pool import Pool
from slicewise.optimizer.strategies.space import Source, Space
from slicewise.optimizer.trainers.base import Options, Task
from slicewise.optimizer.trainers.registry import Method
from slicewise.optimizer.values import Objective, Outcome, Schedule, Status, Strategy, Trial
from slicewise.prover_runner.execution.executors import TrialResult
from slicewise.prover_runner.formats.run_sets import read_run_set, run_set_of

Features = Mapping[str, Sequence[float]]


def _frame(budget: float, grid: float, cores: int = 1) -> Frame:
    if not (0 < grid <= budget < np.inf and cores >= 1):
        raise InputError("the budget must be at least the grid, which must be above 0, and there must be a core")
    return Frame(budget, grid, cores=cores)


def _schedule(table: RunTable, frame: Frame, objective: str, seed: int, options: Options) -> Schedule:
    if objective not in list(Objective):
        raise InputError(f"the objective is one of {', '.join(Objective)}")
    if not (slices := learn_slices(table, frame, seed, options.model, options.scheduling, Objective(objective))):
        raise NoScheduleError(f"no trusted strategy has solved a problem within {frame.budget:g}s")
    return Schedule(frame.budget, tuple(slices), cores=frame.cores).marked(table.longest_limit)


def learn_schedule(
    runs: Any, budget: float, *, cores: int = 1, objective: str = "coverage", grid: float = 0.01, seed: int = 0
) -> Schedule:
    """Returns the best schedule for `budget` seconds, with slices that are multiples of `grid`.

    `runs` is the path of a run set, or a data frame or a list of mappings with the columns of `runs.csv`.
    """
    run_set = read_run_set(Path(runs)) if isinstance(runs, str | Path) else run_set_of(pd.DataFrame(runs))
    return _schedule(run_set.table(), _frame(budget, grid, cores), objective, seed, Options())


@dataclass(frozen=True)
class Request:
    """A run that `Search` asks for: `strategy` on the problem of this name, for at most `limit` seconds."""

    problem: str
    strategy: Strategy
    limit: float


def _source(strategies: Any) -> Source:
    if hasattr(strategies, "forbidden_clauses"):
        from slicewise.prover_runner.spaces.configspace import Translation  # noqa: PLC0415 (slow to load)

        space = Translation(strategies)
        return Space(space.options(), lambda chosen: " ".join(map("=".join, chosen.items())), space.forbidden())
    named = strategies if isinstance(strategies, Mapping) else dict.fromkeys(strategies, ())
    return Pool([Strategy(str(name), {k: str(v) for k, v in dict(options).items()}) for name, options in named.items()])


class Search:
    """Trains with the user's own runner: `ask` for runs, `tell` their results, and get a `schedule` at any time.

    `problems` are names, or a mapping from names to features. `strategies` are names, a mapping from names to options,
    or a `ConfigurationSpace`. `train_time` is the total of the seconds that may be told; `spent` has those told so far.
    """

    def __init__(
        self,
        problems: Iterable[str] | Features,
        strategies: Any,
        *,
        budget: float,
        train_time: float,
        method: str = "smbo",
        grid: float = 0.01,
        seed: int = 0,
    ) -> None:
        described = problems if isinstance(problems, Mapping) else dict.fromkeys(problems, ())
        if not (described and len(strategies) and train_time > 0) or len({len(row) for row in described.values()}) > 1:
            raise InputError("a search needs train time, strategies, and problems that all have as many features")
        self._problems = list(described)
        self._positions = {name: place for place, name in enumerate(described)}
        self._table = RunTable(np.array(list(described.values()), float))
        self._task = Task(_frame(budget, grid), _source(strategies), [], [], train_time, seed)
        self._steering = Steering(Method.parse(method).start(self._task, self._table))
        self._untold: list[TrialResult] = []
        self._waiting: list[Trial] = []
        self.spent = 0.0

    def ask(self) -> list[Request]:
        """Returns runs whose limits together fit in the train time that is left, or none if training is over.

        Tell their results before asking again.
        """
        left = self._task.train_time - self.spent
        if not self._waiting:
            self._waiting = self._steering.plan(self._untold, self.spent)
            self._untold = []
        fitting = int(np.searchsorted(np.cumsum([trial.limit for trial in self._waiting]), left, side="right"))
        given, self._waiting = self._waiting[:fitting], self._waiting[fitting:]
        return [Request(self._problems[trial.problem], trial.strategy, trial.limit) for trial in given]

    def tell(self, request: Request, status: str, seconds: float) -> None:
        """Records the result of a request: one of the `Status` values, and the seconds that the run took."""
        if status not in list(Status) or not 0 <= seconds < np.inf:
            raise InputError(f"a run has 0 or more seconds, and one of the statuses {', '.join(Status)}")
        trial = Trial(self._positions[request.problem], request.strategy, request.limit)
        self._untold.append(TrialResult(trial, Outcome(Status(status), seconds)))
        self.spent += seconds

    def schedule(self, budget: float | None = None, *, cores: int = 1, objective: str = "coverage") -> Schedule:
        """Returns the best schedule by all that was told, for any budget. The default is that of the search."""
        frame = self._task.frame
        table = deepcopy(self._table)
        table.add(Runs.of(made_runs(self._untold)))
        review_answers(table)
        return _schedule(
            table,
            _frame(budget or frame.budget, frame.grid, cores),
            objective,
            self._task.seed,
            self._steering.trainer.options,
        )
