"""What a new campaign may take from earlier ones."""

from collections.abc import Sequence

import numpy as np

from app.store import schema
from app.store.campaigns import Campaign
from app.store.database import Database
from app.store.records import ProblemRecord
from app.store.runs import load_runs
from optimizer.space import Space
from optimizer.table import Runs
from optimizer.values import Origin, Status, Strategy

# These may be the fault of the memory limit or of the machine.
_NOT_REUSED = (Status.MEMORY, Status.CRASH, Status.ERROR)


def trained_on_held_out(earlier: Campaign, problems: Sequence[ProblemRecord]) -> int:
    held_out = {problem.digest for problem in problems if problem.held_out}
    return sum(problem.digest in held_out for problem in earlier.training)


def earlier_runs(
    database: Database, prover_key: str, space: Space, problems: Sequence[ProblemRecord], starters: Sequence[Strategy]
) -> Runs:
    """The runs of the same binary on the training problems. The strategies begin with `starters`.

    A strategy that was found with the help of a problem that is now held out would leak it, and is left behind.
    """
    campaigns = Campaign.all(database, schema.campaigns.c.prover_key == prover_key)
    leaking = {
        strategy
        for campaign in campaigns
        if trained_on_held_out(campaign, problems)
        for strategy in campaign.strategies()
        if strategy.origin is Origin.SEARCH
    }.difference(starters)
    columns = {problem.digest: column for column, problem in enumerate(problems) if not problem.held_out}
    positions = {strategy: position for position, strategy in enumerate(starters)}
    parts = [np.empty((5, 0))]
    for campaign in campaigns:
        column = np.array([columns.get(problem.digest, -1) for problem in campaign.problems])
        if (column < 0).all():
            continue
        runs = load_runs(campaign)
        usable = (column[runs.problem] >= 0) & ~runs.has_status(_NOT_REUSED)
        row = np.full(len(runs.strategies), -1)
        for index in np.unique(runs.strategy[usable]):
            strategy = runs.strategies[index]
            if strategy not in leaking and (fitted := space.strategy(strategy.options, strategy.origin)) == strategy:
                row[index] = positions.setdefault(fitted or strategy, len(positions))
        table = np.stack([row[runs.strategy], column[runs.problem], runs.status, runs.seconds, runs.limit])
        parts.append(table[:, usable & (table[0] >= 0)])
    strategy, problem, status, seconds, limit = np.unique(np.hstack(parts), axis=1)  # a reused run stands twice
    return Runs(list(positions), strategy.astype(int), problem.astype(int), status.astype(int), seconds, limit)
