"""Breeding and then racing, in a space that is far too large to try."""

from dataclasses import replace

import numpy as np

from slicewise.optimizer.runs.table import Runs, RunTable
from slicewise.optimizer.scheduling.frame import Frame
from slicewise.optimizer.scheduling.growth import growth_of
from slicewise.optimizer.scheduling.static import learn_slices
from slicewise.optimizer.strategies.space import Option, Space
from slicewise.optimizer.trainers.base import Task
from slicewise.optimizer.trainers.registry import Method
from slicewise.optimizer.values import Outcome, Status

SPACE = Space([Option(f"o{number}", ("a", "b", "c")) for number in range(24)], lambda chosen: "".join(chosen.values()))
FRAME, PROBLEMS, KINDS = Frame(0.5, 0.01), 120, 3


def needed(strategy, problem):
    """Each kind of problem is four times faster with each of four settings, and slower with those of the next kind."""
    kind, values = problem % KINDS, list(strategy.options.values())
    own, next_kind = (values[4 * k : 4 * k + 4].count("b") for k in (kind, (kind + 1) % KINDS))
    return 0.02 * 4 ** (4 * problem / PROBLEMS - own + next_kind)


def train(method, seconds, needed=needed, frame=FRAME):
    """Returns the trainer and its runs."""
    built_in = SPACE.sample(30, np.random.default_rng(0))
    task = Task(frame, SPACE, built_in[:10], built_in[10:], seconds, 0)
    trainer, made = Method.parse(method).start(task, RunTable(np.zeros((PROBLEMS, 1)))), []
    while trainer.table.seconds < seconds and (trials := trainer.ask(trainer.table.seconds).trials):
        times = [needed(trial.strategy, trial.problem) for trial in trials]
        statuses = [
            Status.PROVED if t <= trial.limit else Status.TIMEOUT for trial, t in zip(trials, times, strict=True)
        ]
        outcomes = map(Outcome, statuses, np.minimum(times, [trial.limit for trial in trials]))
        made += (results := list(zip(trials, outcomes, strict=True)))
        trainer.tell(Runs.of(results))
    return trainer, Runs.of(made)


def solved(trainer):
    slices = learn_slices(trainer.table, FRAME, 0, trainer.options.model)
    return np.mean([any(needed(part.strategy, p) <= part.seconds for part in slices) for p in range(PROBLEMS)])


def test_it_breeds_specialists_that_no_built_in_strategy_matches():
    bred, raced = train("smbo", 150)[0], train("smbo,search=off", 150)[0]
    assert len(raced.table.strategies) <= 30
    assert solved(bred) > 0.95 > solved(raced) + 0.1


def test_a_campaign_that_is_given_a_little_more_time_breeds_again():
    trainer = train("smbo", 40)[0]
    table, known = trainer.table, set(trainer.table.strategies)
    resumed = Method.parse("smbo").start(replace(trainer.task, train_time=1.3 * table.seconds), table)
    assert {trial.strategy for trial in resumed.ask(table.seconds).trials} - known


def test_without_the_search_nothing_is_sampled_even_if_nothing_is_solved():
    assert len(train("smbo,search=off", 60, lambda *_: np.inf)[0].table.strategies) <= 30


def test_it_ends_when_all_is_known_at_a_budget_that_rounds_down():
    assert train("smbo,search=off", 1000, lambda *_: 0.001, Frame(0.03333, 0.01))[0].table.seconds < 4


def test_growth_tells_a_young_training_from_one_that_has_levelled_off():
    def growth(needed):
        trainer, runs = train("smbo", 60, needed)
        return growth_of(runs, trainer.table, FRAME, 0, trainer.options.model, trainer.options.scheduling)

    young, levelled = growth(needed), growth(lambda _, problem: 0.005 if problem % 2 else np.inf)
    assert young.more_would_help and young.coverage[-1] > young.coverage[0] + 0.05
    assert levelled.more_would_help is False
