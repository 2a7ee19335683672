import numpy as np
import pytest
from support import BOTH_PROVERS, MODE_A, fake_prover, write

from slicewise.prover_runner.execution.runner import Runner
from slicewise.prover_runner.provers.base import EVERYTHING, Needs
from slicewise.prover_runner.provers.registry import load_prover
from slicewise.prover_runner.provers.vampire import portfolios
from slicewise.prover_runner.soundness.canaries import find_fault


@pytest.mark.parametrize("name", BOTH_PROVERS)
def test_the_bundled_problems_pass_sound_strategies(name):
    prover = load_prover(name)
    with Runner(prover, 1000) as runner:
        for strategy in prover.space(Needs()).sample(3, np.random.default_rng(1)):
            assert find_fault(runner, strategy, EVERYTHING)[0] is None


@pytest.mark.parametrize(
    ("word", "fault"),
    [
        ("Theorem", "answered Theorem on the bundled satisfiable problem equality.p"),
        ("Satisfiable", "answered Satisfiable on a bundled theorem"),
        ("Nonsense", "refused by the prover"),
    ],
)
def test_a_strategy_that_always_says_the_same_is_caught(tmp_path, word, fault):
    description = fake_prover(tmp_path, ["a"])
    write(tmp_path / "prover.sh", f"echo '% SZS status {word}'")
    with Runner(load_prover(str(description)), 1000) as runner:
        assert find_fault(runner, MODE_A, Needs())[0].startswith(fault)


def test_the_problems_on_which_vampires_portfolios_are_listed_exist():
    assert all(path.is_file() for path in portfolios._STAND_INS.values())
