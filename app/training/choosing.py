"""Choosing the axioms of training runs, and finding the proofs from which the ranking learns."""

from collections.abc import Sequence

import numpy as np

from slicewise.app.evidence.proofs import Proofs
from slicewise.app.evidence.runs import Evidence
from slicewise.optimizer.arrays import Ints
from slicewise.optimizer.relevance.likeness import Likeness
from slicewise.optimizer.relevance.ranker import FIRST_WEIGHTS, Ranker
from slicewise.optimizer.relevance.teaching import FOLDS, BlindRankers
from slicewise.optimizer.runs.table import Cell
from slicewise.optimizer.values import AXIOMS, Ranking, Trial
from slicewise.prover_runner.execution.executors import Kept, TrialResult
from slicewise.prover_runner.problems.axioms.outline import outline_of
from slicewise.prover_runner.problems.problem import Problem

_NEW_VOTES = 1.1  # the rankings take in new proofs once there are this many times as many
_NEW_WEIGHTS = 2.0  # the same for their weights
_PROOF_ATTEMPTS = 3  # for each problem
_PROOF_SHARE = 0.05  # of the train time spent: the most that may go to finding proofs again
_PROOF_SECONDS = 0.05  # a run for a proof gets this, and twice the time that its answer took
_PARSING_SHARE = 0.25  # of the train time spent; beyond it, the runs that must parse a whole problem wait


class Chooser:
    """Ranks each training problem without the proofs of its own family. Any thread may call `kept`."""

    def __init__(self, evidence: Evidence, problems: Sequence[Problem]) -> None:
        self.proofs = Proofs(evidence, problems.__getitem__)
        self.proofs.add_stored(evidence.table.banned)
        self._campaign, self._table, self._problems = evidence.campaign, evidence.table, problems
        self._most = max(int(count) for prover in self._campaign.provers for count in prover.cuts.get(AXIOMS, ()))
        self._rankers = BlindRankers(self.proofs.syllabus, [FIRST_WEIGHTS] * FOLDS)
        self._voted = self._fitted = 0  # the numbers of lessons that the rankers' votes and weights are from
        self._orders: dict[Ranking, dict[int, Ints | None]] = {ranking: {} for ranking in Ranking}  # by problem
        self._asked: dict[int, list[int]] = {}  # by problem, the rows of the strategies that were asked for a proof
        self._spent = self._on_parsing = self._on_proofs = 0.0
        self._refit()

    def ranker(self, column: int) -> Ranker:
        return self._rankers.of(self._campaign.training[column].family)

    def kept(self, trial: Trial) -> Kept:
        if not (cut := trial.strategy.cut):
            return None
        orders = self._orders[cut.ranking]
        if trial.problem not in orders:
            outline, best = outline_of(self._problems[trial.problem]), None
            if outline.has_goal:  # one more than any cut keeps shows whether it drops any
                best = self.ranker(trial.problem).best(Likeness(outline.formulas), cut.ranking, self._most + 1)
            orders[trial.problem] = None if best is None else best.astype(np.int32)
        order = orders[trial.problem]
        return None if order is None or len(order) <= cut.axioms else order[: cut.axioms].tolist()

    def _refit(self) -> None:
        syllabus, weights = self.proofs.syllabus, self._rankers.weights
        if len(syllabus) <= _NEW_VOTES * self._voted:
            return
        if len(syllabus) >= _NEW_WEIGHTS * self._fitted:
            weights, self._fitted = list(map(syllabus.weights, range(FOLDS))), len(syllabus)
            self.proofs.store()  # for a server's clients, while training goes on
        self._rankers, self._voted = BlindRankers(syllabus, weights), len(syllabus)
        self._orders[Ranking.LEARNED] = {}

    def tell(self, results: Sequence[TrialResult]) -> None:
        for result in results:
            if outcome := result.outcome:
                self._spent += outcome.cost
                self._on_parsing += outcome.parsing
                self._on_proofs += outcome.cost * result.trial.asks_axioms
                if outcome.axioms and result.trial.strategy not in self._table.banned:
                    self.proofs.add(result.trial.problem, set(outcome.axioms))
        self._refit()

    def _for_proofs(self) -> list[Trial]:
        """Returns a run for each proved problem whose axioms are not known, with the strategy that was quickest."""
        table = self._table
        left = _PROOF_SHARE * self._spent - self._on_proofs
        is_proof = (table.state == Cell.SOLVED) & (table.answer == 1) & table.trusted()[:, None]
        trials: list[Trial] = []
        for column in np.flatnonzero(is_proof.any(axis=0) & table.scored).tolist():
            asked = self._asked.setdefault(column, [])
            if left <= 0 or self.proofs.has(column) or len(asked) >= _PROOF_ATTEMPTS:
                continue
            if rows := [row for row in np.flatnonzero(is_proof[:, column]).tolist() if row not in asked]:
                asked.append(row := min(rows, key=lambda row: table.time[row, column]))
                strategy, seconds = table.strategies[row], float(table.time[row, column])
                seconds += 0 if strategy.cut else self._campaign.prover_named(strategy.prover).parsing
                trials.append(Trial(column, strategy, round(_PROOF_SECONDS + 2 * seconds, 4), asks_axioms=True))
                left -= seconds
        return trials

    def amended(self, trials: list[Trial]) -> list[Trial]:
        """Adds the runs that find proofs. Where parsing whole problems costs too much, it leaves such runs out."""
        if self._on_parsing > _PARSING_SHARE * self._spent:
            trials = [trial for trial in trials if trial.strategy.cut] or trials
        return self._for_proofs() + trials
