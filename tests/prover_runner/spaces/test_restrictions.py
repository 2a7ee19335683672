import numpy as np
import pytest
from support import BOTH_PROVERS, ROOT, needs_vampire, write

from slicewise.optimizer.errors import InputError
from slicewise.prover_runner.provers.base import Needs
from slicewise.prover_runner.provers.registry import load_prover
from slicewise.prover_runner.spaces.reader import read_space
from slicewise.prover_runner.spaces.restrictions import plain_strategy, read_strategies, restricted_space


@pytest.mark.parametrize(
    ("name", "fix", "forbid", "wanted", "unwanted"),
    [
        ("e", ["sine-size=40"], ["condense", "term-ordering=LPO4"], ",40,1.0)", ["--condense", "LPO4", "--auto"]),
        pytest.param(
            "vampire", ["fs=off", "sine_depth=5"], ["avatar", "sa=lrs"], "sd=5", [":av=", "lrs"], marks=needs_vampire
        ),
    ],
)
def test_restrictions_hold_for_samples_and_neighbours(name, fix, forbid, wanted, unwanted):
    space, rng = restricted_space(load_prover(name), Needs(), fix, forbid), np.random.default_rng(0)
    strategies = [space.strategy({}), *space.sample(200, rng), *space.neighbours(space.strategy({}), 200, rng)]
    assert len(strategies) > 300
    for strategy in strategies:
        assert wanted in strategy.name
        assert not any(text in strategy.name for text in unwanted)


@pytest.mark.parametrize(
    ("fix", "forbid", "message"),
    [
        (["term-orderin=LPO4"], [], "did you mean term-ordering"),
        (["term-ordering=X"], [], "does not take 'X'"),
        (["output-file=x"], [], "not in the search space"),
        (["condense"], [], "expected NAME=VALUE"),
        (["condense=on"], ["condense"], "no value"),
        (["term-ordering=LPO4", "order-constant-weight=2"], [], "no value"),
    ],
)
def test_bad_restrictions_are_refused(fix, forbid, message):
    with pytest.raises(InputError, match=message):
        restricted_space(load_prover("e"), Needs(), fix, forbid)


@pytest.mark.parametrize("name", [*BOTH_PROVERS, str(ROOT / "examples/e-small.toml")])
def test_spaces_and_strategies_carry_the_name_that_the_prover_has_when_they_are_built(tmp_path, name):
    prover = load_prover(name)
    option = next(option for option in prover.space(Needs()).options.values() if option.name != "auto")
    prover.name = "renamed"
    own = f"hyperparameters: [{{type: categorical, name: {option.name}, choices: {list(option.values)}}}]"
    for document in (None, read_space(write(tmp_path / "own.yaml", own), prover)[0]):
        for fix in ([], [f"{option.name}={option.values[0]}"]):
            space = restricted_space(prover, Needs(), fix, [], document)
            plain = plain_strategy(prover, space)
            given, _ = read_strategies(write(tmp_path / "given.txt", plain.name), [(prover, space)])
            sampled = space.sample(3, np.random.default_rng(0))
            assert {found.prover for found in (space, plain, *given, *sampled)} == {"renamed"}
