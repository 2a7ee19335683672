"""AutoFolio (Lindauer et al. 2015): SMAC chooses among the published selectors and their settings."""

from collections.abc import Mapping, Sequence
from importlib.util import find_spec
from math import ceil
from typing import Any

import ConfigSpace as cs
import numpy as np
from pydantic import Field

from slicewise.optimizer.arrays import Floats
from slicewise.optimizer.errors import InputError
from slicewise.optimizer.runs.simulator import Slices
from slicewise.optimizer.selection.base import Scheduler, SchedulerOptions, score
from slicewise.optimizer.selection.registry import fit_scheduler
from slicewise.optimizer.selection.scenario import PENALTY, Probed
from slicewise.optimizer.statistics.splits import folds_of

_FOLDS = 3
_TEST_PROBLEMS = 300  # only as many folds are used as it takes to test on this many problems
# Cheaper settings are used while configurations are compared.
_WHILE_SEARCHING = {
    "satzilla": ",trees=8,solvers=6",
    "run2survive": ",trees=8,solvers=10",
    "isa": ",time_limit=0",
}


def _space(steps: int, seed: int) -> Any:
    """Returns the selectors and their settings as a ConfigSpace. `steps` is the number of feature steps."""
    space = cs.ConfigurationSpace(seed=seed)
    selector = cs.Categorical("selector", ["satzilla", "run2survive", "isa", "sunny", "3s"])
    k, solvers = cs.Integer("k", (1, 60), log=True), cs.Integer("solvers", (1, 6))
    space.add(selector, k, solvers, cs.OrdinalHyperparameter("presolve", [0, 0.005, 0.02, 0.05, 0.1], 0.02))
    space.add(cs.InCondition(k, selector, ["isa", "sunny", "3s"]), cs.EqualsCondition(solvers, selector, "sunny"))
    if steps > 1:
        space.add(cs.Integer("steps", (1, steps), default=steps))
    return space


def _method(configuration: Mapping[str, Any]) -> str:
    """Returns a configuration as `--method` text."""
    settings = (f"{name}={value}" for name, value in configuration.items() if name != "selector")
    return ",".join([configuration["selector"], *settings])


class AutoFolioOptions(SchedulerOptions, frozen=True):
    configurations: int = Field(30, ge=1)


class AutoFolio(Scheduler[AutoFolioOptions]):
    option_type = AutoFolioOptions

    def _par10(self, configuration: Mapping[str, Any]) -> float:
        method = f"{_method(configuration)},presolve_limit=0{_WHILE_SEARCHING.get(configuration['selector'], '')}"
        scores = [score(fit_scheduler(method, training, 0), test) for training, test in self._splits]
        par10 = np.concatenate([part.par10(self.scenario.cutoff)[part.decided] for part in scores])
        return float(par10.mean()) if len(par10) else PENALTY * self.scenario.cutoff

    def fit(self) -> None:
        if not find_spec("smac"):
            raise InputError("autofolio needs SMAC: pip install 'slicewise[smac]'")
        from slicewise.optimizer.configurators.smac import minimise  # noqa: PLC0415  (SMAC is optional)

        scenario = self.scenario
        seed = int(self.rng.integers(2**31))
        folds = folds_of(scenario.families, _FOLDS, self.rng)
        space = _space(len(scenario.steps), seed)
        used = np.unique(folds)[: ceil(_TEST_PROBLEMS * _FOLDS / len(scenario))]
        self._splits = [(scenario.on(folds != fold), scenario.on(folds == fold)) for fold in used]
        best = space.get_default_configuration()
        if folds.any():  # a single family leaves nothing to test on
            best = minimise(self._par10, space, self.options.configurations, seed)
        method = _method(best)
        self._chosen = fit_scheduler(method, scenario, seed)
        self.feature_share = self._chosen.feature_share
        self.opening = self._chosen.opening
        self.steps = self._chosen.steps
        self.settings = {"method": method}

    def schedules(self, probed: Probed, seconds: Floats) -> Sequence[Slices]:
        return self._chosen.schedules(probed, seconds)
