"""The tunable numbers of the runtime model, the static scheduler and the `smbo` trainer.

A user changes one through the method, as in `--method smbo,scheduling.unseen_weight=0.3`. REST clients write that text
too, so every number has bounds, and those that set a size stay close to their defaults.
"""

from dataclasses import dataclass, field
from typing import Any, Literal


def _bounded(default: float, low: float, high: float) -> Any:
    """A field whose bounds Pydantic enforces when the value comes from `--method` text."""
    return field(default=default, metadata={"ge": low, "le": high})


@dataclass(frozen=True)
class ModelSettings:
    """How the runtime model is fitted. These are the `model.*` options; `model=gp` is short for `model.name=gp`."""

    name: Literal["forest", "survival", "gp"] = "forest"
    trees: int = _bounded(16, 1, 48)  # the size of the forest
    runs_per_tree: int = _bounded(5000, 1, 20_000)  # the most runs that a tree is grown on, on average
    runs_per_leaf: int = _bounded(12, 1, 1000)  # the fewest of those runs in a leaf
    feature_columns: int = _bounded(16, 0, 256)  # problem features drawn for each tree
    option_columns: int = _bounded(12, 0, 256)  # columns of strategy options drawn for each tree
    columns_per_split: float = _bounded(0.3, 0.01, 1)  # the share of a tree's columns that each split considers
    shrinkage: float = _bounded(5.0, 0.1, 1000)  # the weight of a parent's hazard in its child, in expected solves
    # The gamma shape of a problem's hidden ease. The smaller it is, the more the problem's unseen cells fail together.
    ease_shape: float = _bounded(0.2, 0.1, 100)
    ease_shape_per_solve: float = _bounded(0.2, 0, 10)  # what each solve of the problem adds to that shape


@dataclass(frozen=True)
class SchedulingSettings:
    """How a static schedule is built from the model. These are the `scheduling.*` options."""

    strategies: int = _bounded(200, 1, 300)  # the most strategies that are candidates
    problems: int = _bounded(8000, 1, 12_000)  # the most problems that the schedule is fitted to
    horizon_scale: float = _bounded(1.0, 0.1, 1e9)  # multiplies the horizons; a huge value scores at the true budget
    # The share of its predicted hazard that an unseen cell counts with. At 1, many barely tried strategies would
    # together seem to solve anything.
    unseen_weight: float = _bounded(0.15, 0, 1)
    portfolio_credit: float = _bounded(0.07, 0, 10)  # the head start of a portfolio's strategy, in sqrt(problems)
    insurance: float = _bounded(0.3, 0, 10)  # the share of the budget that the prover's mode keeps, in 1/sqrt(families)
    required_lead: float = _bounded(2.0, 0, 100)  # the standard errors by which a schedule must lead the prover


@dataclass(frozen=True)
class SmboSettings:
    """How `smbo` chooses runs. These are the `trainer.*` options. The first limit is the unit of all run limits."""

    strategies: int = _bounded(100, 1, 200)  # the most strategies that a round considers
    problems: int = _bounded(1500, 1, 4000)  # the most problems that a round considers
    rounds: int = _bounded(16, 1, 64)  # the most rounds that racing is divided into
    limit_divisor: float = _bounded(1000.0, 1, 1e5)  # the first limit is sqrt(train time * budget) over this
    headroom: float = _bounded(1.5, 0, 100)  # the first limit's least ratio to the median problem's fastest solve
    horizon: float = _bounded(32.0, 2, 1e9)  # the budget at which schedules are scored in training, in first limits
    runs_per_problem: float = _bounded(14.0, 1, 1000)  # a problem is admitted for each so many affordable runs
    admission_share: float = _bounded(0.4, 0.01, 1)  # the share of the train time over which problems are admitted
    draws: int = _bounded(8, 1, 32)  # posterior draws in a round; a schedule is built on each
    # The mean factor on a strategy's unseen hazards in a draw. At 1, lucky untried strategies would fill every draw.
    mean_skill: float = _bounded(0.7, 0.1, 2)
    skill_shape: float = _bounded(1.5, 0.1, 100)  # the gamma shape of that factor
    least_doubt: float = _bounded(0.1, 0, 1)  # the doubt that remains about a strategy that is in every draw
    exploration: float = _bounded(0.6, 0, 0.9)  # the share of an early round that probes new strategies
    probe_runs: float = _bounded(30.0, 1, 1000)  # the length of a new strategy's probe, in first limits
    newcomers: int = _bounded(128, 1, 256)  # the most new strategies in a round; beyond that, probes grow longer
    starter_share: float = _bounded(0.6, 0, 1)  # the share of new strategies taken from the untried starters
    breeding: float = _bounded(0.45, 0, 0.9)  # the share of the train time that breeds strategies, in a large space
    rank: int = _bounded(8, 0, 16)  # the number of tastes in the low-rank model, which breeding uses
    generations: int = _bounded(2, 1, 4)  # that are bred on that model in a round, before any is run
    search_problems: int = _bounded(64, 1, 128)  # the problems on which the local search scores a candidate
    search_width: int = _bounded(8, 1, 16)  # the candidates at the first step of each local search
    search_steps: int = _bounded(2, 1, 8)  # the steps of each local search
    from_schedule: float = _bounded(0.3, 0, 1)  # the share of searches that start next to a scheduled strategy
    from_suggestions: float = _bounded(0.5, 0, 1)  # the share that start from the prover's built-in strategies


DEFAULT_MODEL = ModelSettings()
DEFAULT_SCHEDULING = SchedulingSettings()
