"""Searches for the one strategy with the least mean cost, for Hydra. Each yields steps and is sent their costs."""

import logging
import tempfile
import warnings
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from slicewise.optimizer.strategies.space import Source
from slicewise.optimizer.values import Origin, Strategy

# SMAC's defaults take half a second of its own for each run. These take under 10 ms.
_CONFIGURATIONS_PER_FIT, _RANDOM_CHALLENGERS, _LOCAL_SEARCHES, _SEARCH_STEPS = 32, 100, 2, 3


@dataclass(frozen=True)
class Step:
    strategy: Strategy
    problems: Sequence[int]
    incumbent: Strategy  # the best so far


Configurator = Generator[Step, list[float], None]


def random_race(challengers: Iterator[Strategy], problems: Sequence[int], rng: np.random.Generator) -> Configurator:
    """A challenger meets twice as many of the incumbent's problems at each step, until it falls behind."""
    incumbent, costs = next(challengers), list[float]()
    for challenger in challengers:
        if more := problems[len(costs) : len(costs) + 1]:
            costs += yield Step(incumbent, more, incumbent)
        order, theirs, ours = rng.permutation(len(costs)).tolist(), list[float](), 0.0
        while len(theirs) < len(costs) and sum(theirs) <= ours:
            batch = order[len(theirs) : 2 * len(theirs) + 1]
            theirs += yield Step(challenger, [problems[index] for index in batch], incumbent)
            ours += sum(costs[index] for index in batch)
        if sum(theirs) < ours:
            incumbent, costs = challenger, [theirs[position] for position in np.argsort(order)]


def _compare_configurations_by_vector() -> None:
    """ConfigSpace builds dictionaries to compare or hash them, which on Vampire's space is most of SMAC's time."""
    from ConfigSpace import Configuration

    def key(configuration: Any) -> bytes:
        vector = configuration.get_array()
        return bytes(np.where(np.isnan(vector), -1.0, vector).tobytes())

    def same(one: Any, other: Any) -> bool:
        alike = isinstance(other, Configuration) and key(one) == key(other)
        return alike and (one.config_space is other.config_space or one.config_space == other.config_space)

    Configuration.__eq__ = same
    Configuration.__hash__ = lambda self: hash(key(self))


def _facade(space: Any, first: list[Any], problems: Sequence[int], seed: int, folder: Path) -> Any:
    from smac import AlgorithmConfigurationFacade, Scenario
    from smac.acquisition.maximizer import LocalAndSortedRandomSearch
    from smac.initial_design import RandomInitialDesign
    from smac.main.config_selector import ConfigSelector
    from smac.model.random_forest import RandomForest

    class Selector(ConfigSelector):  # type: ignore[misc]
        def _get_x_best(self, X: Any) -> tuple[Any, float]:
            """As SMAC's own, in one prediction instead of one for each configuration."""
            costs = self._model.predict_marginalized(X)[0].ravel()
            return X[costs.argmin()], float(costs.min())

    _compare_configurations_by_vector()
    logging.getLogger("smac").setLevel(logging.ERROR)
    instances = [str(problem) for problem in problems]
    scenario = Scenario(space, "round", folder, deterministic=True, n_trials=10**9, instances=instances, seed=seed)
    # The facade's own forest, but on one core, and without room for a million leaves in every tree.
    model = RandomForest(space, n_trees=10, max_depth=20, max_leaf_nodes=None, n_jobs=1, seed=seed)
    return AlgorithmConfigurationFacade(
        scenario,
        model=model,
        initial_design=RandomInitialDesign(scenario, n_configs=0 if first else 1, additional_configs=first),
        acquisition_maximizer=LocalAndSortedRandomSearch(
            space,
            challengers=_RANDOM_CHALLENGERS,
            local_search_iterations=_LOCAL_SEARCHES,
            max_steps=_SEARCH_STEPS,
            seed=seed,
        ),
        config_selector=Selector(scenario, retrain_after=_CONFIGURATIONS_PER_FIT),
        logging_level=False,
        overwrite=True,
    )


def smac_search(
    source: Source, starters: Sequence[Strategy], problems: Sequence[int], rng: np.random.Generator
) -> Configurator:
    """SMAC's own racing and model. The starting strategies are its initial design."""
    from smac.main.exceptions import ConfigurationSpaceExhaustedException
    from smac.runhistory import TrialValue

    known = {found: starter for starter in starters[::-1] if (found := source.configuration(starter))}
    incumbent = None
    with tempfile.TemporaryDirectory(prefix="slicewise-") as folder:
        first = list(known)[::-1]
        smac = _facade(source.configuration_space, first, problems, int(rng.integers(2**31)), Path(folder))
        while True:
            try:
                with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # means of no runs
                    trial = smac.ask()
            except (StopIteration, ConfigurationSpaceExhaustedException):
                break
            if trial.config not in known:
                nearest = source.nearest({name: str(value) for name, value in trial.config.items()}, rng)
                known[trial.config] = replace(nearest, origin=Origin.SEARCH)
            strategy = known[trial.config]
            incumbent = known.get(smac.intensifier.get_incumbent(), strategy)
            [cost] = yield Step(strategy, [int(trial.instance)], incumbent)
            smac.tell(trial, TrialValue(cost), save=False)
    while incumbent:  # it has tried all of a small space
        yield Step(incumbent, [], incumbent)
