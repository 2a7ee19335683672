"""AutoFolio (Lindauer et al. 2015): SMAC chooses among the published selectors and their settings."""

import logging
import tempfile
import warnings
from collections.abc import Mapping, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field

from slicewise.optimizer.arrays import Floats
from slicewise.optimizer.errors import InputError
from slicewise.optimizer.runs.simulator import Slices
from slicewise.optimizer.selection.base import Scheduler, SchedulerOptions, score
from slicewise.optimizer.selection.registry import fit_scheduler
from slicewise.optimizer.selection.scenario import Probed
from slicewise.optimizer.statistics.splits import folds_of

_FOLDS, _TEST_PROBLEMS = 3, 300
# Lighter settings stand in while configurations are compared.
_WHILE_SEARCHING = {
    "satzilla": ",trees=8,solvers=6",
    "run2survive": ",trees=8,solvers=10",
    "isa": ",time_limit=0",
}


def _space(steps: int, seed: int) -> Any:
    import ConfigSpace as cs

    space = cs.ConfigurationSpace(seed=seed)
    selector = cs.Categorical("selector", ["satzilla", "run2survive", "isa", "sunny", "3s"])
    k, solvers = cs.Integer("k", (1, 60), log=True), cs.Integer("solvers", (1, 6))
    space.add(selector, k, solvers, cs.OrdinalHyperparameter("presolve", [0, 0.005, 0.02, 0.05, 0.1], 0.02))
    space.add(cs.InCondition(k, selector, ["isa", "sunny", "3s"]), cs.EqualsCondition(solvers, selector, "sunny"))
    if steps > 1:
        space.add(cs.Integer("steps", (1, steps), default=steps))
    return space


def _method(configuration: Mapping[str, Any]) -> str:
    settings = (f"{name}={value}" for name, value in configuration.items() if name != "selector")
    return ",".join([configuration["selector"], *settings])


class AutoFolioOptions(SchedulerOptions, frozen=True):
    configurations: int = Field(30, ge=1)


class AutoFolio(Scheduler[AutoFolioOptions]):
    option_type = AutoFolioOptions

    def _par10(self, configuration: Mapping[str, Any]) -> float:
        method = f"{_method(configuration)},presolve_limit=0{_WHILE_SEARCHING.get(configuration['selector'], '')}"
        scores = [score(fit_scheduler(method, training, 0), test) for training, test in self._splits]
        return float(np.concatenate([part.par10(self.scenario.cutoff)[part.decided] for part in scores]).mean())

    def _search(self, space: Any, seed: int) -> Any:
        from smac import HyperparameterOptimizationFacade as Facade
        from smac import Scenario
        from smac.acquisition.maximizer import LocalAndSortedRandomSearch
        from smac.initial_design import RandomInitialDesign
        from smac.model.random_forest import RandomForest
        from smac.runhistory import TrialValue

        logging.getLogger("smac").setLevel(logging.ERROR)
        count, costs = self.options.configurations, {}
        with tempfile.TemporaryDirectory(prefix="slicewise-") as folder, warnings.catch_warnings(action="ignore"):
            task = Scenario(space, "fold", Path(folder), deterministic=True, n_trials=count + 1, seed=seed)
            smac = Facade(
                task,
                model=RandomForest(space, n_trees=10, max_leaf_nodes=None, n_jobs=1, log_y=True, seed=seed),
                initial_design=RandomInitialDesign(
                    task, count // 3, max_ratio=1, additional_configs=[space.get_default_configuration()]
                ),
                acquisition_maximizer=LocalAndSortedRandomSearch(
                    space, challengers=100, local_search_iterations=2, max_steps=3, seed=seed
                ),
                logging_level=False,
                overwrite=True,
            )
            for _ in range(count):
                trial = smac.ask()
                costs[trial.config] = float(np.nan_to_num(self._par10(trial.config), nan=10 * self.scenario.cutoff))
                smac.tell(trial, TrialValue(costs[trial.config]), save=False)
        return min(costs, key=costs.__getitem__)

    def fit(self) -> None:
        if not find_spec("smac"):
            raise InputError("autofolio needs SMAC: pip install 'slicewise[smac]'")
        scenario, seed = self.scenario, int(self.rng.integers(2**31))
        folds, space = folds_of(scenario.families, _FOLDS, self.rng), _space(len(scenario.steps), seed)
        # As many folds as it takes to test on some hundreds of problems.
        used = np.unique(folds)[: -(-_TEST_PROBLEMS * _FOLDS // len(scenario))]
        self._splits = [(scenario.on(folds != fold), scenario.on(folds == fold)) for fold in used]
        method = _method(self._search(space, seed) if folds.any() else space.get_default_configuration())
        self._chosen = fit_scheduler(method, scenario, seed)
        self.feature_share = self._chosen.feature_share
        self.opening, self.steps, self.settings = self._chosen.opening, self._chosen.steps, {"method": method}

    def schedules(self, probed: Probed, seconds: Floats) -> Sequence[Slices]:
        return self._chosen.schedules(probed, seconds)
