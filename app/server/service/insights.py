"""What the dashboard shows of a campaign's runs."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from slicewise.app.evidence.runs import Evidence
from slicewise.app.store import cache
from slicewise.app.store.campaigns import RUN_COUNT, Campaign
from slicewise.app.store.checks import refused_by_all
from slicewise.app.store.runs import first_solves
from slicewise.optimizer.arrays import Bools, Floats, Ints
from slicewise.optimizer.runs.table import Cell, RunTable
from slicewise.optimizer.values import ScheduleSpec

Document = dict[str, Any]
INSIGHTS = "insights"
_POINTS, _MAP_STRATEGIES, _MAP_PROBLEMS, _CACTUS_STRATEGIES = 120, 30, 150, 5
_OPTIONS, _UNSOLVED, _SIBLINGS = 12, 200, 4


def _some(count: int, most: int = _POINTS) -> Ints:
    """Returns up to `most` evenly spaced indices below `count`."""
    return np.unique(np.linspace(0, count - 1, min(count, most)).astype(int))


def _discovery(campaign: Campaign, banned: Sequence[int] = ()) -> Document:
    """The share of the training problems that some run has solved, against prover time."""
    seconds, spent = first_solves(campaign, banned), campaign.totals().prover_seconds
    shown = _some(len(seconds))
    shares = ((np.append(shown + 1, len(seconds))) / len(campaign.training)).tolist()
    return {
        "name": campaign.name,
        "method": campaign.settings.method,
        "seconds": [*seconds[shown].tolist(), spent],
        "share": shares,
    }


def _siblings(campaign: Campaign) -> list[Campaign]:
    """The latest other campaigns with the same prover and training problems."""
    own = [problem.digest or problem.name for problem in campaign.training]
    alike = (
        other
        for other in Campaign.all(campaign.database)[::-1]
        if other.id != campaign.id and (other.keys, other.settings.replay) == (campaign.keys, campaign.settings.replay)
    )
    return [other for other in alike if other.can_train and [p.digest or p.name for p in other.training] == own][
        :_SIBLINGS
    ]


def _cactus(name: str, times: Floats) -> Document:
    seconds = np.sort(times[np.isfinite(times)])
    shown = _some(len(seconds))
    return {"name": name, "solved": (shown + 1).tolist(), "seconds": seconds[shown].tolist()}


def _map(evidence: Evidence, rows: Ints, solve: Floats) -> Document:
    """Returns the heat map of these strategies' times on solved problems, from the easiest to the hardest."""
    table = evidence.table
    share = np.isfinite(solve).sum(axis=0) / np.maximum((table.state != Cell.UNKNOWN).sum(axis=0), 1)
    order = np.lexsort((solve.min(axis=0), -share))[: np.count_nonzero(share)]
    columns = order[_some(len(order), _MAP_PROBLEMS)]
    cells = np.ix_(rows, columns)
    return {
        "strategies": [evidence.label(table.strategies[row]) for row in rows],
        "problems": [evidence.campaign.training[column].name for column in columns],
        "seconds": [[round(s, 4) if s < np.inf else None for s in row] for row in solve[cells].tolist()],
        "failed": (np.isinf(solve[cells]) & (table.state[cells] != Cell.UNKNOWN)).tolist(),
    }


def _importance(evidence: Evidence, known: Bools, solved: Bools) -> list[Document]:
    """Returns each option's share of the variance in skill, and its best value.

    A strategy's skill is its solves per run, less those of the average strategy on the same problems.
    """
    runs = known.sum(axis=1)
    surplus = solved.sum(axis=1) - known @ (solved.sum(axis=0) / np.maximum(known.sum(axis=0), 1)).astype(np.float32)
    skill, weights = surplus / np.maximum(runs, 1), runs / (runs + 20)
    skill -= skill @ weights / max(weights.sum(), 1e-9)
    variance, groups = skill**2 @ weights, defaultdict[str, dict[str, list[int]]](lambda: defaultdict(list))
    for row in np.flatnonzero(runs).tolist() if variance > 1e-12 else ():
        strategy = evidence.table.strategies[row]
        groups["prover"][strategy.prover].append(row)
        for option, value in strategy.options.items():
            groups[evidence.campaign.label(strategy.prover, option)][value].append(row)
    found: list[Document] = []
    for option, values in groups.items():
        centre = np.average(skill[active := np.concatenate(list(values.values()))], weights=weights[active])
        # A value counts as if three average strategies also had it, so that a rare one does not win by luck.
        effects = {v: (skill[rows] - centre) @ weights[rows] / (weights[rows].sum() + 3) for v, rows in values.items()}
        share = float(sum(effects[v] ** 2 * weights[rows].sum() for v, rows in values.items()) / variance)
        found.append({"option": option, "share": share, "best": max(effects, key=effects.__getitem__)})
    return sorted((entry for entry in found if entry["share"] > 1e-9), key=lambda entry: -entry["share"])[:_OPTIONS]


def _solve_times(table: RunTable) -> Floats:
    return np.where((table.state == Cell.SOLVED) & table.trusted()[:, None], table.time, np.inf)


def build_insights(evidence: Evidence, spec: ScheduleSpec) -> None:
    """Stores the data of the dashboard's charts in the cache."""
    campaign, table = evidence.campaign, evidence.table
    # They show other campaigns too, so any new run makes them stale.
    version = campaign.database.scalar(RUN_COUNT) - campaign.run_count() + evidence.run_count
    solve, known = _solve_times(table), (table.state != Cell.UNKNOWN) & table.trusted()[:, None]
    solved, refusals = np.isfinite(solve), refused_by_all(campaign)
    leaders = np.argsort(-solved.sum(axis=1), kind="stable")[
        : min(np.count_nonzero(solved.any(axis=1)), _MAP_STRATEGIES)
    ]
    unsolved, runs = np.flatnonzero(~solved.any(axis=0)), known.sum(axis=0)
    best = [_cactus("any strategy", solve.min(axis=0))] if len(leaders) else []
    document = {
        "training_problems": len(campaign.training),
        "discovery": [
            _discovery(campaign, np.flatnonzero(~table.trusted()).tolist()),
            *map(_discovery, _siblings(campaign)),
        ],
        "cactus": best
        + [_cactus(evidence.label(table.strategies[row]), solve[row]) for row in leaders[:_CACTUS_STRATEGIES]],
        "map": _map(evidence, leaders, solve) if len(leaders) else None,
        "options": _importance(evidence, known, solved),
        "unsolved_count": len(unsolved),
        "unsolved": [
            {
                "problem": campaign.training[column].name,
                "strategies": int(runs[column]),
                "refusal": refusals.get(column),
            }
            for column in unsolved[np.argsort(-runs[unsolved], kind="stable")[:_UNSOLVED]].tolist()
        ],
        "soundness": evidence.soundness(),
    }
    cache.put(campaign, INSIGHTS, spec.budget, version, document)
