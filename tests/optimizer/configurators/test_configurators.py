import logging
import warnings
from itertools import cycle

import numpy as np
import pytest
from ConfigSpace import Configuration, ConfigurationSpace

from slicewise.optimizer.configurators.racing import random_race
from slicewise.optimizer.configurators.smac import _vectors_of, minimise, smac_search
from slicewise.optimizer.strategies.space import Option, Space, conditions
from slicewise.optimizer.strategies.spaces import Spaces


def conditional_space(prover=""):
    options = [Option("a", ("0", "1", "2")), Option("b", ("0", "1"), conditions("a=1")), Option("c", tuple("0123"))]
    options += [Option(f"idle{index}", ("0", "1"), default_share=0.5) for index in range(6)]  # or SMAC runs out
    return Space(options, lambda chosen: str(sorted(chosen.items())), prover=prover)


@pytest.mark.parametrize("name", ["smac", "random"])
def test_configurators_find_a_good_strategy_of_a_conditional_space(name):
    space = conditional_space()
    rng = np.random.default_rng(0)
    starter = space.strategy({"a": "2"})
    if name == "smac":
        search = smac_search(space, [starter], range(5), rng)
    else:
        search = random_race(cycle([starter, *space.sample(200, rng)]), range(5), rng)
    step = next(search)
    assert step.strategy == starter
    for _ in range(200):
        step = search.send([problem + 2.0 - (step.strategy.options["a"] == "1") for problem in step.problems])
    search.close()
    assert step.incumbent.options["a"] == "1"


def test_a_strategy_of_any_prover_is_a_valid_point_for_smac():
    spaces = Spaces([conditional_space("one"), conditional_space("two")])
    for strategy in spaces.sample(50, np.random.default_rng(0)):
        point = Configuration(spaces.joint.configuration_space, vector=_vectors_of(spaces)(strategy))
        point.check_valid_configuration()
        assert dict(point) == spaces.joint_settings(strategy)


def test_smac_and_configspace_are_unchanged_for_the_rest_of_the_process():
    def shared_state():
        methods = [*vars(Configuration).values(), *vars(ConfigurationSpace).values()]
        modules = {getattr(method, "__module__", None) or "" for method in methods}
        patched = {module for module in modules if module.startswith("slicewise")}
        return patched, logging.getLogger("smac").level, list(warnings.filters)

    untouched = set(), logging.NOTSET, list(warnings.filters)
    space = conditional_space()
    search = smac_search(space, [], range(5), np.random.default_rng(0))
    next(search)
    for _ in range(10):
        search.send([1.0])
    assert shared_state() == untouched  # even while a search is under way
    assert type(space.configuration_space.sample_configuration()) is Configuration
    search.close()
    minimise(lambda configuration: 1 + configuration["x"], ConfigurationSpace({"x": (0.0, 1.0)}), 3, seed=0)
    assert shared_state() == untouched
