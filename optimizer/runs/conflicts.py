"""Finds problems with both a proof and a model, and decides which strategies to ban for it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from slicewise.optimizer.arrays import Bools, Ints
from slicewise.optimizer.runs.table import Cell, RunTable
from slicewise.optimizer.values import Strategy, Trial

CLEAR_MAJORITY = 3  # a side is outvoted if the other has this many times as many strategies
SEVERAL_PROBLEMS = 3  # a strategy is banned if it is outvoted on this many problems


@dataclass(frozen=True)
class Conflict:
    """A problem on which answers, or an answer and the Status header, contradict each other."""

    problem: int
    header: int  # what the Status header implies: 1 for a proof, -1 for a model, 0 for nothing
    provers: list[Strategy]  # those that found a proof
    refuters: list[Strategy]  # those that found a model
    settled: bool  # whether bans remove the contradiction; if not, the problem is no longer scored


def _disputed(answers: Ints, headers: Ints) -> Ints:
    proved = (answers == 1).any(axis=0) | (headers == 1)
    refuted = (answers == -1).any(axis=0) | (headers == -1)
    return np.flatnonzero(proved & refuted)


def _has_independent_opponents(strategies: Sequence[Strategy], answers: Ints) -> Bools:
    """Returns, by strategy and problem, whether its own prover or two others have given the opposite answer.

    A fault of one prover may show in all its strategies, so their number says nothing against another prover.
    """
    provers, owners = np.unique([strategy.prover for strategy in strategies], return_inverse=True)
    found = np.zeros(answers.shape, bool)
    for answer in (1, -1) if len(provers) else ():
        opposes = np.array([(answers[owners == owner] == -answer).any(axis=0) for owner in range(len(provers))])
        found |= (answers == answer) & (opposes[owners] | (opposes.sum(axis=0) > 1))
    return found


def review_answers(
    table: RunTable, headers: Ints | None = None, unsound: Mapping[Strategy, str] | None = None
) -> list[Conflict]:
    """Returns the table's conflicts, and sets its `banned` strategies and its `scored` problems anew.

    `headers` has each problem's expected answer, as in `Conflict.header`. `unsound` has the strategies that are known
    to be so, with the reasons. They stay banned, and their answers are no evidence.
    """
    unsound = unsound or {}
    headers = np.zeros(len(table.features), int) if headers is None else headers
    problems = _disputed(table.answer, headers)
    claims = table.answer[:, problems]
    headers = headers[problems]
    trusted = np.array([strategy not in unsound for strategy in table.strategies], bool)
    answers = claims * trusted[:, None]
    proofs = (answers == 1).sum(axis=0)
    models = (answers == -1).sum(axis=0)
    allies = np.where(answers == 1, proofs, models)
    opponents = np.where(answers == 1, models, proofs)
    against_header = (answers * headers == -1) & (opponents > 0)
    # A minority that agrees with the header is not outvoted.
    outvoted = (answers != 0) & (answers != headers) & (opponents >= CLEAR_MAJORITY * allies)
    outvoted &= _has_independent_opponents(table.strategies, answers)
    reasons = {
        f"in a clear minority on {SEVERAL_PROBLEMS} or more problems": outvoted.sum(axis=1) >= SEVERAL_PROBLEMS,
        "contradicted by a Status header and by another strategy": against_header.any(axis=1),
    }
    table.banned = {table.strategies[row]: reason for reason, rows in reasons.items() for row in np.flatnonzero(rows)}
    table.banned |= unsound
    answers[np.logical_or.reduce(list(reasons.values()))] = 0
    unsettled = _disputed(answers, headers).tolist()
    table.scored[:] = True
    table.scored[problems[unsettled]] = False

    def claiming(column: int, answer: int) -> list[Strategy]:
        return [table.strategies[row] for row in np.flatnonzero(claims[:, column] == answer)]

    return [
        Conflict(int(problem), int(headers[column]), claiming(column, 1), claiming(column, -1), column not in unsettled)
        for column, problem in enumerate(problems)
    ]


def second_opinions(table: RunTable, conflicts: Sequence[Conflict], limit: float) -> dict[int, list[Trial]]:
    """Returns, by problem, runs that could settle its conflict. No trainer asks for them, as the problem is not scored.

    They use the strategies that most often give the answer in question. A few problems are enough to convict a
    strategy, so each suspect is checked only on those, and a set with wrong headers cannot use up the train time.
    """
    trusted = np.flatnonzero(table.trusted())
    suspicions: Counter[Strategy] = Counter()
    trials = {}
    for conflict in conflicts:
        against_header = conflict.refuters if conflict.header == 1 else conflict.provers
        suspects = against_header if conflict.header else conflict.provers + conflict.refuters
        if conflict.settled or all(suspicions[suspect] >= 2 * SEVERAL_PROBLEMS for suspect in suspects):
            continue
        suspicions.update(suspects)
        rows: set[int] = set()
        for answer in (conflict.header,) if conflict.header else (1, -1):
            others = trusted[table.answer[trusted, conflict.problem] != -answer]
            record = (table.answer[others] == answer).sum(axis=1)
            rows.update(others[np.argsort(-record, kind="stable")[:CLEAR_MAJORITY]].tolist())
        trials[conflict.problem] = [
            Trial(conflict.problem, table.strategies[row], limit)
            for row in sorted(rows)
            if table.state[row, conflict.problem] <= Cell.CENSORED and table.time[row, conflict.problem] < 0.99 * limit
        ]
    return trials
