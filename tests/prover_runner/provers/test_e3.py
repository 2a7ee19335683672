"""E 3, with higher-order logic."""

import numpy as np
import pytest
from support import needs_e3, write

from slicewise.optimizer.values import Status
from slicewise.prover_runner.execution.runner import Runner
from slicewise.prover_runner.problems.reader import ProblemReader
from slicewise.prover_runner.provers.base import EVERYTHING, Needs
from slicewise.prover_runner.provers.e.strings import decode, encode
from slicewise.prover_runner.provers.registry import load_prover

REPEATED = "(1*FIFOWeight(PreferProcessed),4*Refinedweight(SimulateSOS,3,2,2,1.5,2),2*FIFOWeight(ConstPrio))"


@pytest.fixture(scope="module")
def prover():
    return load_prover("e", higher_order=True)


def test_a_free_heuristic_keeps_its_queues_in_order():
    assert f"'--define-heuristic={REPEATED}'" in encode(decode(f"-H'{REPEATED}'", free_form=True))


@needs_e3
def test_built_in_and_sampled_strategies_are_accepted(prover, tmp_path):
    space, rng = prover.space(EVERYTHING), np.random.default_rng(0)
    assert {"goal-defs", "bce", "pred-elim", "neg-ext"} <= space.options.keys()
    built_in = list(dict.fromkeys(map(space.strategy, prover.built_in_settings(EVERYTHING))))
    assert len(built_in) > 400 and max(int(s.options["slots"].replace("off", "0")) for s in built_in) == 9
    problem = ProblemReader().read(
        write(tmp_path / "a.p", "thf(c, conjecture, ! [F: $i > $o, X: $i]: ((F @ X) => (F @ X))).")
    )
    with Runner(prover, 1000) as runner:
        outcomes = [runner.run(prover.command(s), problem, 9) for s in [*built_in[::8], *space.sample(60, rng)]]
    assert {outcome.status for outcome in outcomes} <= {Status.PROVED, Status.GAVE_UP}


@needs_e3
def test_a_strategy_of_e_2_has_the_same_name(prover):
    older = load_prover("e")
    for strategy in older.space(Needs()).sample(20, np.random.default_rng(0)):
        assert prover.space(EVERYTHING).strategy(strategy.options) == strategy


@needs_e3
def test_the_rival_gets_all_the_cores(prover):
    assert prover.baselines(Needs(), 4, cores=2)["auto-schedule"][-2:] == ["--auto-schedule=2", "--cpu-limit=4"]
