"""What a new campaign may take from earlier ones."""

from collections.abc import Sequence, Set

import numpy as np

from slicewise.app.store import schema
from slicewise.app.store.campaigns import Campaign
from slicewise.app.store.database import Database
from slicewise.app.store.records import ProblemRecord
from slicewise.app.store.runs import load_runs
from slicewise.optimizer.runs.table import Runs
from slicewise.optimizer.strategies.space import Space
from slicewise.optimizer.values import Origin, Status, Strategy

# These may be the fault of the memory limit or of the machine.
_NOT_REUSED = (Status.MEMORY, Status.CRASH, Status.ERROR)


def same_prover(database: Database, prover_key: str) -> list[Campaign]:
    return Campaign.all(database, schema.campaigns.c.prover_key == prover_key)


def trained_on_held_out(earlier: Campaign, problems: Sequence[ProblemRecord]) -> int:
    """Recorded runs know their problems by name only."""
    held_out = [problem for problem in problems if problem.held_out]
    digests, names = {problem.digest for problem in held_out}, {_bare(problem.name) for problem in held_out}
    return sum(p.digest in digests if p.digest else _bare(p.name) in names for p in earlier.training)


def _bare(name: str) -> str:
    return name.rpartition("/")[2].removesuffix(".p")


def leaking_strategies(database: Database, problems: Sequence[ProblemRecord]) -> set[Strategy]:
    """Those that an earlier campaign found with the help of a problem that is now held out."""
    return {
        strategy
        for campaign in Campaign.all(database, schema.campaigns.c.prover_key.is_not(None))
        if trained_on_held_out(campaign, problems)
        for strategy in campaign.strategies()
        if strategy.origin is Origin.SEARCH
    }


def earlier_runs(
    campaigns: Sequence[Campaign],
    space: Space,
    problems: Sequence[ProblemRecord],
    starters: Sequence[Strategy],
    leaking: Set[Strategy],
) -> Runs:
    """Their runs on the training problems, less those of `leaking` and of unsound strategies.

    The strategies begin with `starters`.
    """
    columns = {problem.digest: column for column, problem in enumerate(problems) if not problem.held_out}
    positions = {strategy: position for position, strategy in enumerate(starters)}
    parts = [np.empty((5, 0))]
    for campaign in campaigns:
        column = np.array([columns.get(problem.digest, -1) for problem in campaign.problems])
        if (column < 0).all():
            continue
        runs, faulty = load_runs(campaign), {name for name, check in campaign.checks().items() if check.fault}
        usable = (column[runs.problem] >= 0) & ~runs.has_status(_NOT_REUSED)
        row = np.full(len(runs.strategies), -1)
        for index in np.unique(runs.strategy[usable]):
            strategy = runs.strategies[index]
            if strategy in leaking or strategy.name in faulty:
                continue
            if (fitted := space.strategy(strategy.options, strategy.origin)) == strategy:
                row[index] = positions.setdefault(fitted or strategy, len(positions))
        table = np.stack([row[runs.strategy], column[runs.problem], runs.status, runs.seconds, runs.limit])
        parts.append(table[:, usable & (table[0] >= 0)])
    strategy, problem, status, seconds, limit = np.unique(np.hstack(parts), axis=1)  # a reused run stands twice
    return Runs(list(positions), strategy.astype(int), problem.astype(int), status.astype(int), seconds, limit)
