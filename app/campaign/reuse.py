"""Reusing the runs of earlier campaigns, without letting anything from a held-out problem through."""

from collections.abc import Mapping, Sequence, Set

import numpy as np

from slicewise.app.store.campaigns import Campaign
from slicewise.app.store.checks import load_checks
from slicewise.app.store.records import ProblemRecord
from slicewise.app.store.runs import load_runs
from slicewise.optimizer.runs.table import Runs
from slicewise.optimizer.strategies.space import Space
from slicewise.optimizer.values import Origin, Ranking, Status, Strategy

# These may be the fault of the memory limit or of the machine, and not of the strategy.
_NOT_REUSED = (Status.MEMORY, Status.CRASH, Status.ERROR)


def _bare(name: str) -> str:
    return name.rpartition("/")[2].removesuffix(".p")


def trained_on_held_out(earlier: Campaign, problems: Sequence[ProblemRecord]) -> int:
    """Counts the earlier campaign's training problems that are held out in `problems`: by digest, or else by name."""
    digests = {problem.digest for problem in problems if problem.held_out}
    names = {_bare(problem.name) for problem in problems if problem.held_out}
    return sum(p.digest in digests if p.digest else _bare(p.name) in names for p in earlier.training)


def leaking_strategies(campaigns: Sequence[Campaign], problems: Sequence[ProblemRecord]) -> set[str]:
    """Returns the names of the strategies that a campaign's search found with the help of a problem now held out."""
    return {
        strategy.name
        for campaign in campaigns
        if campaign.is_live and trained_on_held_out(campaign, problems)
        for strategy in campaign.strategies()
        if strategy.origin is Origin.SEARCH
    }


def earlier_runs(
    campaigns: Sequence[Campaign],
    spaces: Mapping[str | None, Space],
    training: Sequence[ProblemRecord],
    starters: Sequence[Strategy],
    leaking: Set[str],
) -> Runs:
    """Returns the campaigns' runs on the `training` problems, for strategies that are in `spaces` and not banned.

    `spaces` are by the key of their prover's binary. Strategies named in `leaking` are left out. The result's
    strategies begin with `starters`.
    """
    columns = {problem.digest: column for column, problem in enumerate(training)}
    positions = {strategy: position for position, strategy in enumerate(starters)}
    parts = [np.empty((5, 0))]
    for campaign in campaigns:
        space_of = {prover.name: spaces[prover.key] for prover in campaign.provers if prover.key in spaces}
        if not space_of:
            continue
        column = np.array([columns.get(problem.digest, -1) for problem in campaign.training])
        if (column < 0).all():
            continue
        runs = load_runs(campaign)
        banned = {strategy for strategy, check in load_checks(campaign).items() if check.fault}
        usable = (column[runs.problem] >= 0) & ~runs.has_status(_NOT_REUSED)
        row = np.full(len(runs.strategies), -1)
        for index in np.unique(runs.strategy[usable]):
            strategy = runs.strategies[index]
            space = space_of.get(strategy.prover)
            fitted = space.strategy(strategy.options, strategy.origin) if space else None
            # A learned ranking was taught by other proofs, perhaps of problems that are now held out.
            is_clean = strategy.name not in leaking and not (strategy.cut and strategy.cut.ranking is Ranking.LEARNED)
            if fitted and fitted.name == strategy.name and is_clean and strategy not in banned:
                row[index] = positions.setdefault(fitted, len(positions))
        table = np.stack([row[runs.strategy], column[runs.problem], runs.status, runs.seconds, runs.limit])
        parts.append(table[:, usable & (table[0] >= 0)])
    # A run that one campaign has reused from another is in both.
    strategy, problem, status, seconds, limit = np.unique(np.hstack(parts), axis=1)
    return Runs(list(positions), strategy.astype(int), problem.astype(int), status.astype(int), seconds, limit)
