import threading
from collections import Counter
from concurrent.futures import Future, ThreadPoolExecutor
from types import SimpleNamespace
from unittest.mock import Mock

import numpy as np
import pytest
from support import specialist_run_set, strategy

from slicewise.app.training.loop import Loop
from slicewise.optimizer.runs.table import Runs, RunTable
from slicewise.optimizer.scheduling.frame import Frame
from slicewise.optimizer.scheduling.static import learn_slices
from slicewise.optimizer.strategies.pool import Pool
from slicewise.optimizer.strategies.space import Option, Space
from slicewise.optimizer.trainers.base import Task
from slicewise.optimizer.trainers.registry import Method
from slicewise.optimizer.values import Origin, Outcome, Status, Trial
from slicewise.prover_runner.execution.executors import Executor, TrialResult
from slicewise.prover_runner.execution.replay import Replay


def train(source, starters, features, outcome_of, train_time):
    table, made, spent = RunTable(features), [], 0.0
    trainer = Method.parse("smbo").start(Task(Frame(1, 0.1), source, starters, [], train_time, seed=0), table)
    while spent < train_time and (trials := trainer.ask(spent).trials):
        results = [(trial, outcome_of(trial)) for trial in trials]
        trainer.tell(Runs.of(results))
        made += results
        spent += sum(outcome.seconds for _, outcome in results)
    return table, made


def test_time_goes_to_the_strategies_that_matter_and_no_run_is_repeated():
    run_set = specialist_run_set()
    replay = Replay(run_set)
    _, made = train(
        Pool(run_set.runs.strategies),
        [],
        run_set.features,
        lambda t: replay.run(t.problem, t.strategy, t.limit)[1],
        100,
    )
    useful = Counter(trial.strategy.options["kind"] in "012" for trial, _ in made)
    assert useful[True] > 2 * useful[False]
    assert max(Counter(trial for trial, _ in made).values()) == 1


def test_search_finds_what_the_starting_strategy_lacks():
    """Odd problems need two changes to the default, and each alone solves only a few of them."""
    space = Space([Option(name, ("off", "on")) for name in "abcdefgh"], lambda options: " ".join(options.values()))

    def outcome_of(trial):
        right = [trial.strategy.options[name] for name in "cf"].count("on")
        solved = right == 0 if trial.problem % 2 == 0 else right == 2 or (right == 1 and trial.problem % 8 == 1)
        return Outcome(Status.PROVED, 0.01) if solved else Outcome(Status.TIMEOUT, trial.limit)

    table, _ = train(space, [space.strategy({})], np.zeros((120, 1)), outcome_of, 150)
    scheduled = [part.strategy for part in learn_slices(table, Frame(1, 0.1), seed=0)]
    assert any(found.options["c"] == found.options["f"] == "on" for found in scheduled)
    assert any(found.origin is Origin.SEARCH for found in table.strategies)
    assert all(table.longest_limit(found) > 0 for found in scheduled)


def test_planning_overlaps_with_runs_and_the_train_time_holds():
    planning_again, stored = threading.Event(), []

    class WaitsForThePlanner(Executor):
        room, cores, threads = 2, 1, ThreadPoolExecutor(1)

        def submit(self, trial):
            return self.threads.submit(self.run, trial)

        def run(self, trial):
            assert trial.problem < 9 or planning_again.wait(10)
            return TrialResult(trial, Outcome(Status.TIMEOUT, trial.limit))

    class Steering:
        def tick(self, executor):
            pass

        trainer = SimpleNamespace(plans_ahead=True)

        def plan(self, told, spent):
            if told:
                planning_again.set()
            return [Trial(problem, strategy("s"), 0.125) for problem in range(10)]

        def record(self, results, spent):
            stored.extend(results)

    loop = Loop(Steering(), WaitsForThePlanner(), 0.0, train_time=3.1)
    loop.run()
    assert (len(stored), loop.spent) == (24, 3.0)


def test_slow_parsing_does_not_overrun_the_train_time():
    class SlowParser(Executor):
        room, cores = 64, 1

        def submit(self, trial):
            future = Future()
            future.set_result(TrialResult(trial, Outcome(Status.TIMEOUT, trial.limit, parsing=0.5)))
            return future

    trials = [Trial(problem, strategy("s"), 0.02) for problem in range(100)]
    steering = Mock(trainer=SimpleNamespace(plans_ahead=False), plan=lambda *_: trials)
    loop = Loop(steering, SlowParser(), 0.0, train_time=3)
    loop.run()
    assert 2.4 < loop.spent <= 3


def test_an_interrupt_keeps_the_results_that_wait_to_be_stored(monkeypatch):
    class Instant(Executor):
        room, cores, parses = 4, 1, False

        def submit(self, trial):
            future = Future()
            future.set_result(TrialResult(trial, Outcome(Status.TIMEOUT, trial.limit)))
            return future

    monkeypatch.setattr(
        "slicewise.app.training.loop.time", Mock(sleep=Mock(side_effect=KeyboardInterrupt), monotonic=int)
    )
    trials = [Trial(problem, strategy("s"), 0.02) for problem in range(10)]
    steering = Mock(trainer=SimpleNamespace(plans_ahead=False), plan=lambda *_: trials)
    with pytest.raises(KeyboardInterrupt):
        Loop(steering, Instant(), 0.0, train_time=3).run()
    assert [result.trial for result in steering.record.call_args.args[0]] == trials[:4]
