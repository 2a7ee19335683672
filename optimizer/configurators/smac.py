"""SMAC, set up for the two baselines that use it. SMAC is optional, so import this module only when it is needed.

The speed-ups here are subclasses, and the quieter logging is undone after each call. So other users of SMAC or
ConfigSpace in the same process are not affected.
"""

import logging
import tempfile
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from ConfigSpace import Categorical, Configuration, ConfigurationSpace
from smac import AlgorithmConfigurationFacade, HyperparameterOptimizationFacade, Scenario
from smac.acquisition.maximizer import LocalAndSortedRandomSearch
from smac.initial_design import RandomInitialDesign
from smac.main.config_selector import ConfigSelector
from smac.main.exceptions import ConfigurationSpaceExhaustedException
from smac.model.random_forest import RandomForest
from smac.runhistory import TrialValue

from slicewise.optimizer.configurators.racing import Configurator, RaceStep
from slicewise.optimizer.strategies.pool import Pool
from slicewise.optimizer.strategies.space import Source, Space
from slicewise.optimizer.strategies.spaces import Spaces
from slicewise.optimizer.values import Origin, Strategy

# SMAC's defaults take half a second of its own for each run. These take under 10 ms.
_CONFIGURATIONS_PER_FIT = 32
_SEARCH = {"challengers": 100, "local_search_iterations": 2, "max_steps": 3}
_FOREST = {"n_trees": 10, "max_leaf_nodes": None, "n_jobs": 1}  # by default, each tree has room for a million leaves


class _Configuration(Configuration):  # type: ignore[misc]
    """Compared and hashed by its vector. The base class builds dictionaries, which takes most of SMAC's time."""

    @classmethod
    def of(cls, plain: Any) -> "_Configuration":
        return cls(plain.config_space, vector=plain.get_array(), origin=plain.origin)

    @cached_property
    def _key(self) -> bytes:
        return np.nan_to_num(self.get_array(), nan=-1.0).tobytes()

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, _Configuration):
            return super().__eq__(other)
        space = self.config_space
        return self._key == other._key and (space is other.config_space or space == other.config_space)

    def __hash__(self) -> int:
        return hash(self._key)


class _Space(ConfigurationSpace):  # type: ignore[misc]
    """A shallow copy of a space, whose samples are `_Configuration`s. `suggest` may replace a sample."""

    def __init__(self, plain: Any) -> None:
        self.__dict__.update(vars(plain))
        self.suggest: Callable[[], _Configuration | None] = lambda: None

    def sample_configuration(self, size: int | None = None) -> Any:
        drawn = super().sample_configuration(size)
        if isinstance(drawn, list):
            return [self.suggest() or _Configuration.of(plain) for plain in drawn]
        return self.suggest() or _Configuration.of(drawn)


class _InitialDesign(RandomInitialDesign):  # type: ignore[misc]
    """SMAC's random first configurations, turned into `_Configuration`s."""

    @property
    def meta(self) -> dict[str, Any]:
        """Leaves out the starting configurations, which SMAC would spell out in every round, only to log them."""
        return {"name": type(self).__name__}

    def _select_configurations(self) -> list[Any]:
        return [_Configuration.of(plain) for plain in super()._select_configurations()]


class _Maximizer(LocalAndSortedRandomSearch):  # type: ignore[misc]
    """SMAC's search for challengers, with its results turned into `_Configuration`s."""

    def _maximize(self, previous_configs: list[Any], n_points: int) -> list[tuple[float, Any]]:
        return [(value, _Configuration.of(plain)) for value, plain in super()._maximize(previous_configs, n_points)]


class _Selector(ConfigSelector):  # type: ignore[misc]
    def _get_x_best(self, X: Any) -> tuple[Any, float]:
        """As SMAC's own, but in one prediction instead of one for each configuration."""
        costs = self._model.predict_marginalized(X)[0].ravel()
        return X[costs.argmin()], float(costs.min())


@contextmanager
def _quietly() -> Iterator[None]:
    """Hides SMAC's routine warnings, such as those about a small space or the mean of no runs."""
    logger = logging.getLogger("smac")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logger.setLevel(level)


def minimise(cost: Callable[[Any], float], space: Any, evaluations: int, seed: int) -> Mapping[str, Any]:
    """Returns the cheapest configuration that SMAC finds in a ConfigSpace `space`, in so many calls of `cost`."""
    costs = {}
    with tempfile.TemporaryDirectory(prefix="slicewise-") as folder, _quietly():
        scenario = Scenario(space, "fold", Path(folder), deterministic=True, n_trials=evaluations + 1, seed=seed)
        default = [space.get_default_configuration()]
        smac = HyperparameterOptimizationFacade(
            scenario,
            model=RandomForest(space, log_y=True, seed=seed, **_FOREST),
            initial_design=RandomInitialDesign(scenario, evaluations // 3, max_ratio=1, additional_configs=default),
            acquisition_maximizer=LocalAndSortedRandomSearch(space, seed=seed, **_SEARCH),
            logging_level=False,
            overwrite=True,
        )
        for _ in range(evaluations):
            trial = smac.ask()
            costs[trial.config] = cost(trial.config)
            smac.tell(trial, TrialValue(costs[trial.config]), save=False)
    return min(costs, key=costs.__getitem__)


def _space_of(source: Source) -> _Space:
    if isinstance(source, Spaces):
        source = source.joint
    if isinstance(source, Space):
        return _Space(source.configuration_space)
    assert isinstance(source, Pool)
    space = ConfigurationSpace()
    for name, counts in source.choices().items():
        space.add(Categorical(name, list(counts), weights=list(counts.values())))
    return _Space(space)


@lru_cache(maxsize=1)
def _vectors_of(source: Source) -> Callable[[Strategy], np.ndarray | None]:
    """Returns a function from a strategy to its point in SMAC's space, with defaults for the values that it lacks.

    ConfigSpace's own way to drop inactive options takes a second where there are hundreds.
    """
    space = _space_of(source)

    @cache
    def vector_of(strategy: Strategy) -> np.ndarray | None:
        given = source.joint_settings(strategy) if isinstance(source, Spaces) else strategy.options
        vector = np.full(len(space), np.nan)
        for name, parameter in space.items():  # parents come first
            if all(condition.satisfied_by_vector(vector) for condition in space.parent_conditions_of[name]):
                value = given[name] if given.get(name) in parameter.choices else parameter.default_value
                vector[space.index_of[name]] = parameter.choices.index(value)
        is_forbidden = any(clause.is_forbidden_vector(vector) for clause in space.forbidden_clauses)
        return None if is_forbidden else vector

    return vector_of


def smac_search(
    source: Source,
    starters: Sequence[Strategy],
    problems: Sequence[int],
    rng: np.random.Generator,
    suggestions: Sequence[Strategy] = (),
) -> Configurator:
    """Searches `source` with SMAC's own racing and model.

    The starting strategies are its initial design, and `suggestions` are half of its random samples.
    """
    space, vector_of = _space_of(source), _vectors_of(source)

    def configuration_of(strategy: Strategy) -> _Configuration | None:
        return None if (vector := vector_of(strategy)) is None else _Configuration(space, vector=vector.copy())

    known = {found: starter for starter in starters[::-1] if (found := configuration_of(starter))}
    first = list(known)[::-1]

    @cache
    def suggested(index: int) -> _Configuration | None:
        if found := configuration_of(suggestions[index]):
            known.setdefault(found, suggestions[index])
        return found

    if suggestions:
        space.suggest = lambda: suggested(int(rng.integers(len(suggestions)))) if rng.random() < 0.5 else None
    seed = int(rng.integers(2**31))
    incumbent = None
    instances = [str(problem) for problem in problems]
    with tempfile.TemporaryDirectory(prefix="slicewise-") as folder:
        with _quietly():
            scenario = Scenario(
                space, "round", Path(folder), deterministic=True, n_trials=10**9, instances=instances, seed=seed
            )
            smac = AlgorithmConfigurationFacade(
                scenario,
                model=RandomForest(space, max_depth=20, seed=seed, **_FOREST),
                initial_design=_InitialDesign(scenario, n_configs=0 if first else 1, additional_configs=first),
                acquisition_maximizer=_Maximizer(space, seed=seed, **_SEARCH),
                config_selector=_Selector(scenario, retrain_after=_CONFIGURATIONS_PER_FIT),
                logging_level=False,
                overwrite=True,
            )
        with suppress(StopIteration, ConfigurationSpaceExhaustedException):
            while True:
                with _quietly():
                    trial = smac.ask()
                if trial.config not in known:
                    nearest = source.nearest({name: str(value) for name, value in trial.config.items()}, rng)
                    known[trial.config] = replace(nearest, origin=Origin.SEARCH)
                strategy = known[trial.config]
                incumbent = known.get(smac.intensifier.get_incumbent(), strategy)
                [cost] = yield RaceStep(strategy, [int(trial.instance)], incumbent)
                with _quietly():
                    smac.tell(trial, TrialValue(cost), save=False)
    while incumbent:  # SMAC has tried all of a small space
        yield RaceStep(incumbent, [], incumbent)
