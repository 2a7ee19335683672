"""Held-out problems never reach training."""

from dataclasses import replace

from support import MODE_A, fake_prover, mode, trained, write

from slicewise.app.campaign.inputs import ProblemSelection
from slicewise.app.campaign.reuse import earlier_runs, leaking_strategies
from slicewise.app.campaign.split import split_problems
from slicewise.app.store.runs import RunLog, load_runs
from slicewise.app.system.progress import Watcher
from slicewise.optimizer.values import Origin, Outcome, Status, Trial
from slicewise.prover_runner.provers.base import Needs
from slicewise.prover_runner.provers.registry import load_prover


def test_a_copy_of_a_held_out_problem_does_not_train(tmp_path):
    test = write(tmp_path / "test.smt2", "(set-info :source |a|) (declare-const p Bool) (assert p) (check-sat)")
    write(tmp_path / "set/copy.smt2", "; again\n(declare-const p Bool)\n(assert  p)\n(check-sat)")
    write(tmp_path / "set/other.smt2", "(declare-const q Bool) (assert q) (check-sat)")
    split = split_problems(ProblemSelection([tmp_path / "set"], 0, [test]), 0, Watcher())
    assert [problem.path.name for problem in split.training.values()] == ["other.smt2"]


def test_a_strategy_that_was_found_on_a_held_out_problem_is_not_reused(tmp_path, small):
    found = replace(mode("c"), origin=Origin.SEARCH)
    RunLog(small).append([(Trial(problem, found, 1), Outcome(Status.PROVED, 0.1)) for problem in range(2)])
    space = load_prover(str(fake_prover(tmp_path, ["a", "b", "c"]))).space(Needs())
    for first_is_held_out in (False, True):
        records = [*small.training[1:], replace(small.training[0], held_out=first_is_held_out)]
        runs = earlier_runs(
            [small],
            {small.provers[0].key: space},
            [r for r in records if not r.held_out],
            [],
            leaking_strategies([small], records),
        )
        assert (found in runs.strategies) != first_is_held_out and MODE_A in runs.strategies


def test_a_new_campaign_leaves_leaking_runs_behind_and_with_no_reuse_all(tmp_path, small):
    found = replace(mode("b"), origin=Origin.SEARCH)
    with small.database.writing() as connection:
        connection.exec_driver_sql("UPDATE strategies SET origin = 'search' WHERE name = 'mode=b'")
    RunLog(small).append([(Trial(problem, found, 1), Outcome(Status.GAVE_UP, 0.1)) for problem in range(4)])
    arguments = [tmp_path / "set"], tmp_path / "fake.toml", 0.2, 0.001
    for seed in range(1, 9):  # until a family that trained is held out
        later = trained(*arguments, holdout=0.33, name=f"later{seed}", eval_time=0, seed=seed)
        if later.training != small.training:
            break
    runs = load_runs(later)
    assert {runs.strategies[row].name for row in runs.strategy} == {"mode=a"}
    assert trained(*arguments, name="fresh", reuse=False).totals().reused_runs == 0
