"""Finds answers that contradict one another, and decides whom to distrust."""

from collections.abc import Set
from dataclasses import dataclass

import numpy as np

from optimizer.arrays import Ints
from optimizer.table import RunTable
from optimizer.values import Strategy

CLEAR_MAJORITY = 3  # times as many strategies as the other side has
SEVERAL_PROBLEMS = 3


@dataclass(frozen=True)
class Conflict:
    problem: int
    header: int  # 1 for a proof, -1 for a model, 0 for none
    provers: list[Strategy]
    refuters: list[Strategy]  # those that found a model
    settled: bool  # by a ban; else the problem leaves the scoring


@dataclass(frozen=True)
class Verdict:
    banned: dict[Strategy, str]  # with the reason
    conflicts: list[Conflict]


def _disputed(answers: Ints, headers: Ints) -> Ints:
    proved, refuted = (answers == 1).any(axis=0) | (headers == 1), (answers == -1).any(axis=0) | (headers == -1)
    return np.flatnonzero(proved & refuted)


def judge(table: RunTable, headers: Ints, distrusted: Set[Strategy] = frozenset()) -> Verdict:
    """`distrusted` strategies are already known to be unsound, so their answers are no evidence."""
    problems = _disputed(table.answer, headers)
    claims, headers = table.answer[:, problems], headers[problems]
    trusted = np.array([strategy not in distrusted for strategy in table.strategies], bool)
    answers = claims * trusted[:, None]
    proofs, models = (answers == 1).sum(axis=0), (answers == -1).sum(axis=0)
    allies, opponents = np.where(answers == 1, proofs, models), np.where(answers == 1, models, proofs)
    against_header = (answers * headers == -1) & (opponents > 0)
    # The header counts for a minority that it agrees with.
    outvoted = (answers != 0) & (answers != headers) & (opponents >= CLEAR_MAJORITY * allies)
    reasons = {
        f"in a clear minority on {SEVERAL_PROBLEMS} or more problems": outvoted.sum(axis=1) >= SEVERAL_PROBLEMS,
        "contradicted by a Status header and by another strategy": against_header.any(axis=1),
    }
    banned = {table.strategies[row]: reason for reason, rows in reasons.items() for row in np.flatnonzero(rows)}
    answers[np.logical_or.reduce(list(reasons.values()))] = 0
    unsettled = set(_disputed(answers, headers).tolist())

    def claiming(column: int, answer: int) -> list[Strategy]:
        return [table.strategies[row] for row in np.flatnonzero(claims[:, column] == answer)]

    conflicts = [
        Conflict(int(problem), int(headers[column]), claiming(column, 1), claiming(column, -1), column not in unsettled)
        for column, problem in enumerate(problems)
    ]
    return Verdict(banned, conflicts)
