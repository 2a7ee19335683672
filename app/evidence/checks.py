"""Tests a strategy for soundness before it is trusted: on bundled problems (canaries), and on the campaign's own.

A *control* is a training problem with its goal removed, so it should have no refutation. Contradictory hypotheses make
some controls refutable, but then independent strategies, the *witnesses*, refute them too. A strategy that refutes
controls on its own is unsound.
"""

import os
import zlib
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache, cached_property, partial
from itertools import islice

import numpy as np

from slicewise.app.evidence.modes import ToCheck
from slicewise.app.evidence.problems import StoredProblems
from slicewise.app.evidence.proofs import ranker_of
from slicewise.app.evidence.prover import choice_of, needs_of
from slicewise.app.evidence.runs import Evidence
from slicewise.app.store.campaigns import Campaign
from slicewise.app.store.records import Check
from slicewise.optimizer.arrays import Bools, Ints
from slicewise.optimizer.relevance.ranker import Ranker
from slicewise.optimizer.runs.table import Cell
from slicewise.optimizer.strategies.cuts import with_cuts
from slicewise.optimizer.strategies.space import Space
from slicewise.optimizer.values import ALL_AXIOMS, AXIOMS, Goal, Status, Strategy
from slicewise.prover_runner.execution.runner import Call, Runners
from slicewise.prover_runner.problems.axioms.cutter import Cutter
from slicewise.prover_runner.problems.problem import Problem
from slicewise.prover_runner.provers.base import Prover
from slicewise.prover_runner.soundness.canaries import find_fault
from slicewise.prover_runner.soundness.cross_check import CrossChecker
from slicewise.prover_runner.spaces.restrictions import plain_strategy, restricted_space

_PROOF_CONTROLS = 4  # made from problems that the strategy has proved
_RANDOM_CONTROLS = 6
_CONTROLS_UNDER_SUSPICION = 24  # once a strategy has refuted a control on its own
_RUNS_PER_CONTROL = 2  # so many training runs without a proof count as one control that was passed
_CONTROL_SECONDS = 0.08  # beyond what the prover takes to start
_WITNESS_SECONDS = 1.0  # a witness gets this, and four times the control's limit
_LONE_WITNESS_SECONDS = 0.05  # to confirm a lone answer it gets this, and the time that the answer took
_OTHER_WITNESSES = 2  # beside the prover's plain strategies
_FEW_PREMISES = 5  # a contradiction among so few is easy to find for a witness
_SHARE_PER_STRATEGY = 1 / 4000  # of the train time: what one strategy's proof controls may cost
_LEAST_SECONDS = 0.3  # they may always cost this much
_FEW_OPTIONS = 4  # in a smaller space, strategies differ only in their values

Controls = list[tuple[int, float]]  # the columns of training problems, each with a limit


def space_of(campaign: Campaign, prover: Prover) -> Space:
    """Returns the prover's search space, as the user restricted it for this campaign."""
    choice = choice_of(campaign, prover.name)
    space = restricted_space(prover, needs_of(campaign, prover.name), choice.fix, choice.forbid, choice.space)
    return with_cuts(space, campaign.prover_named(prover.name).cuts)


class _Basics:
    """What the checks need to know of one prover. Finding it out runs the binary, so it waits until it is asked for."""

    def __init__(self, campaign: Campaign, prover: Prover) -> None:
        self.prover = prover
        self.needs = needs_of(campaign, prover.name)
        self._campaign = campaign

    @cached_property
    def plain(self) -> list[Strategy]:
        """The default mode comes first."""
        space = self.prover.space(replace(self.needs, goal=Goal.ANY))
        return list(dict.fromkeys(filter(None, map(space.strategy, self.prover.plain_settings(self.needs)))))

    @cached_property
    def defaults(self) -> dict[str, str]:
        return {name: option.values[0] for name, option in self.prover.space(self.needs).options.items()}

    @cached_property
    def reading_arguments(self) -> list[str]:
        """Arguments that the prover's own modes need, to parse what the campaign's strategies can parse."""
        return self.prover.reading_arguments([plain_strategy(self.prover, space_of(self._campaign, self.prover))])


class SoundnessChecker:
    """Runs the checks with `runners`, and records their results in `evidence`. `seconds` is the CPU time spent.

    `problems` are the training problems, if they have been read. Otherwise it reads those that it needs. `ranker`
    gives that of a column, if it is not the stored one. A strategy with a cut is checked on what the cut leaves.
    """

    def __init__(
        self,
        evidence: Evidence,
        runners: Runners,
        problems: Sequence[Problem] | None = None,
        ranker: Callable[[int], Ranker] | None = None,
    ) -> None:
        self.seconds = 0.0
        self._evidence = evidence
        self._campaign = campaign = evidence.campaign
        self._table = evidence.table
        self._runners = runners
        self.basics = {prover.name: _Basics(campaign, runners[prover.name].prover) for prover in campaign.provers}
        self._cross_checker = CrossChecker(runners)
        files = StoredProblems(campaign)  # a file that has changed still makes a valid control
        self._problem = cache(
            lambda column: problems[column] if problems else files.as_it_is_now(campaign.training[column])
        )
        stored_ranker = cache(partial(ranker_of, evidence))
        self._ranker = ranker or (lambda _: stored_ranker())
        self._is_present = np.array([bool(r.path and os.path.exists(r.path)) for r in campaign.training])
        self._unusual = cache(self._changed_options)
        self._screened: set[Strategy] = set()
        self._confirmed: set[int] = set()  # problems whose answer needs no further check
        self._telling: list[int] = []  # problems whose control has exposed a strategy

    def call(self, strategy: Strategy) -> Call:
        basics = self.basics[strategy.prover]
        return Call.of(basics.prover, strategy, basics.reading_arguments)

    def _as_given(self, strategy: Strategy, column: int, problem: Problem) -> Problem:
        cut = strategy.cut
        return Cutter(self._ranker(column)).excerpts(problem, [cut]).get(cut, problem) if cut else problem

    def _calls(self, strategies: Iterable[Strategy]) -> list[Call]:
        trusted = (s for s in dict.fromkeys(strategies) if s not in self._table.banned)
        return [self.call(strategy) for strategy in trusted if not self._evidence.fault_of(strategy)]

    def _plain(self, last: str) -> list[Strategy]:
        """The plain strategies. Those of the prover `last` are the least independent of it."""
        return [strategy for name in sorted(self.basics, key=last.__eq__) for strategy in self.basics[name].plain]

    def plain_witnesses(self, suspected_prover: str) -> list[Call]:
        return self._calls(self._plain(suspected_prover))

    def _changed_options(self, strategy: Strategy) -> set[object]:
        """Returns the options that a strategy changes. Two that share none cannot share the fault of one option."""
        defaults = self.basics[strategy.prover].defaults
        changed = strategy.uncut.options.items() - defaults.items() - {(AXIOMS, ALL_AXIOMS)}
        return {(strategy.prover, setting if len(defaults) < _FEW_OPTIONS else setting[0]) for setting in changed}

    def witnesses(self, suspect: Strategy, column: int | None = None) -> list[Call]:
        """Returns the plain strategies, and good ones that share no changed option with `suspect`.

        Of the latter it prefers those that have answered the problem in `column`.
        """
        table = self._table
        unusual, plain = self._unusual(suspect), self._plain(suspect.prover)
        silent = np.zeros(len(table.strategies)) if column is None else table.answer[:, column] == 0
        order = np.lexsort((-np.count_nonzero(table.answer, axis=1), silent))
        others = (table.strategies[row].uncut for row in order[table.trusted()[order]].tolist())
        independent = (s for s in others if s not in (suspect.uncut, *plain) and not unusual & self._unusual(s))
        return self._calls([*(s for s in plain if s != suspect.uncut), *islice(independent, _OTHER_WITNESSES)])

    def _rows_of(self, prover: str) -> Bools:
        return np.array([strategy.prover == prover for strategy in self._table.strategies], bool)

    def _answers(self, strategy: Strategy) -> tuple[Ints, Ints]:
        """Returns the problems that a strategy has solved, rarest first, and how many others agree on each.

        Where there are several provers, only the strategies of the others count.
        """
        table = self._table
        if strategy not in table:
            return np.zeros(0, int), np.zeros(0, int)
        row = table.row(strategy)
        columns = np.flatnonzero((table.answer[row] != 0) & (table.state[row] == Cell.SOLVED))
        judges = table.trusted() & (~self._rows_of(strategy.prover) if len(self.basics) > 1 else True)
        judges[row] = False
        others = (table.answer[:, columns][judges] == table.answer[row, columns]).sum(axis=0)
        order = np.lexsort((table.time[row, columns], others))
        return columns[order], others[order]

    def _controls(self, strategy: Strategy, among: Sequence[int] | None) -> tuple[Controls, Controls]:
        """Returns the controls that a strategy must pass, and further ones to run if it refutes one of those."""
        table = self._table
        solves = table.time[(table.state == Cell.SOLVED) & self._rows_of(strategy.prover)[:, None]]
        usual_limit = _CONTROL_SECONDS + (2 * float(np.quantile(solves, 0.05)) if len(solves) else 0)
        usable = table.scored & self._is_present & ~table.refused_by(strategy.prover)
        pool = np.flatnonzero(usable) if among is None else np.array(among, int)[usable[among]]
        rng = np.random.default_rng(zlib.crc32(strategy.name.encode()))
        drawn = [(column, usual_limit) for column in rng.permutation(pool)[:_CONTROLS_UNDER_SUSPICION].tolist()]
        telling = [(column, usual_limit) for column in self._telling[-2:]]
        if strategy not in table:
            return telling + drawn[:_RANDOM_CONTROLS], drawn[_RANDOM_CONTROLS:]

        # A strategy that refutes a problem's axioms also proves the problem. So an unsound one shows in the proofs
        # that few others find, and a training run without a proof says nearly as much as a control that was passed.
        row = table.row(strategy)
        proved = [column for column in self._answers(strategy)[0].tolist() if table.answer[row, column] == 1]
        own = [(column, 0.01 + 1.5 * float(table.time[row, column])) for column in proved[:_CONTROLS_UNDER_SUSPICION]]
        allowance = max(_LEAST_SECONDS, _SHARE_PER_STRATEGY * self._campaign.settings.train_time)
        affordable = min(1 + int(np.searchsorted(np.cumsum([limit for _, limit in own]), allowance)), _PROOF_CONTROLS)
        as_if_passed = np.minimum(table.time[row, pool] / usual_limit, 1).sum() / _RUNS_PER_CONTROL
        wanted = max(_RANDOM_CONTROLS - int(as_if_passed), 0)
        return own[:affordable] + telling + drawn[:wanted], own[affordable:] + drawn[wanted:]

    def _by_controls(self, strategy: Strategy, among: Sequence[int] | None) -> Check:
        required, further = self._controls(strategy, among)
        suspect = self.call(strategy)
        refuted: list[int] = []
        for number, (column, limit) in enumerate(required + further[:_CONTROLS_UNDER_SUSPICION]):
            if number >= len(required) and not refuted:
                break
            if column in refuted or not (problem := self._problem(column)):
                continue
            limits = limit, _WITNESS_SECONDS + 4 * limit
            problem = self._as_given(strategy, column, problem)
            finding = self._cross_checker.control(suspect, problem, self.witnesses(strategy, column), limits)
            if finding is None or finding.confirmed or not (finding.silent or finding.contradicting):
                continue
            refuted.append(column)
            small = finding.premises is not None and finding.premises <= _FEW_PREMISES
            if len(refuted) > 1 or small or finding.contradicting:
                self._telling += refuted
                names = " and of ".join(self._campaign.training[column].name for column in refuted)
                return Check(f"refutes the axioms of {names} without the goal, which independent strategies do not")
        return Check(None, [self._campaign.training[column].name for column in refuted])

    def _by_lone_answer(self, strategy: Strategy) -> Check:
        """Asks the witnesses to confirm one answer that only this strategy has given."""
        table = self._table
        columns, others = self._answers(strategy)
        for column in columns[others == 0].tolist():
            record = self._campaign.training[column]
            row = table.row(strategy)
            answer = Status.PROVED if table.answer[row, column] == 1 else Status.SATISFIABLE
            problem = None if column in self._confirmed or record.expected is answer else self._problem(column)
            if not problem or problem.digest != record.digest:
                continue
            seconds = float(table.time[row, column])
            limits = (
                0.01 + 2 * seconds,
                _LONE_WITNESS_SECONDS + seconds + max(p.start_up for p in self._campaign.provers),
            )
            witnesses, problem = self.witnesses(strategy, column), self._as_given(strategy, column, problem)
            finding = self._cross_checker.recheck(self.call(strategy), problem, answer, witnesses, limits)
            if finding.disproved:
                return Check(f"independent strategies contradict its answer on {record.name}")
            if not finding.confirmed:
                return Check(None, [record.name])
            self._confirmed.add(column)
            break
        return Check()

    def _check(self, strategy: Strategy, among: Sequence[int] | None) -> tuple[Check, float]:
        """Returns the result of all checks, and the seconds spent on the canaries."""
        fault, seconds = find_fault(self._runners[strategy.prover], strategy, self.basics[strategy.prover].needs)
        if fault or (controls := self._by_controls(strategy, among)).fault:
            return Check(fault or controls.fault), seconds
        lone = self._by_lone_answer(strategy)
        return Check(lone.fault, [*dict.fromkeys([*controls.unconfirmed, *lone.unconfirmed])]), seconds

    def _check_all(self, strategies: ToCheck, jobs: int, keep_passes: bool) -> bool:
        before = self._cross_checker.seconds
        threads = ThreadPoolExecutor(jobs)
        try:
            results = dict(zip(strategies, threads.map(self._check, strategies, strategies.values()), strict=True))
        finally:
            threads.shutdown(wait=False, cancel_futures=True)  # after an interrupt, closing the runner ends them
        seconds = self._cross_checker.seconds - before + sum(spent for _, spent in results.values())
        self.seconds += seconds
        kept = {strategy: check for strategy, (check, _) in results.items() if keep_passes or check.fault}
        self._evidence.record(kept, seconds, store_passes=bool(self._is_present.any()))
        return not any(check.fault for check, _ in results.values())

    def check(self, strategies: ToCheck, jobs: int) -> bool:
        """Checks the strategies that have not been checked yet, and returns whether all of those passed."""
        unchecked = {strategy: strategies[strategy] for strategy in self._evidence.unchecked(strategies)}
        return not unchecked or self._check_all(unchecked, jobs, keep_passes=True)

    def screen(self, strategies: Iterable[Strategy]) -> None:
        """Checks strategies during training. A pass is not kept, since later runs may still reveal a fault."""
        if new := [strategy for strategy in self._evidence.unchecked(strategies) if strategy not in self._screened]:
            self._screened.update(new)
            self._check_all(dict.fromkeys(new), 1, keep_passes=False)
