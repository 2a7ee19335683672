"""Training a stored campaign until its train time is spent."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain, zip_longest
from statistics import median

from threadpoolctl import threadpool_limits

from slicewise.app.evidence.checks import SoundnessChecker, space_of
from slicewise.app.evidence.proofs import build_ranker
from slicewise.app.evidence.prover import Provers, needs_of
from slicewise.app.evidence.runs import Evidence
from slicewise.app.store.campaigns import Campaign
from slicewise.app.store.checks import load_refusals, refused_by_all, store_checks, store_refusals
from slicewise.app.store.records import ProblemRecord
from slicewise.app.store.runs import RunLog
from slicewise.app.system.progress import Watcher
from slicewise.app.training.choosing import Chooser
from slicewise.app.training.heartbeat import Heartbeat
from slicewise.app.training.loop import Loop
from slicewise.app.training.resources import Resources
from slicewise.app.training.steering import Steering, made_runs
from slicewise.optimizer.errors import InputError
from slicewise.optimizer.runs.conflicts import Conflict
from slicewise.optimizer.runs.table import Cell
from slicewise.optimizer.strategies.cuts import cut_variants
from slicewise.optimizer.strategies.pool import Pool
from slicewise.optimizer.strategies.space import Source
from slicewise.optimizer.strategies.spaces import joined, spaces_in
from slicewise.optimizer.trainers.base import Task
from slicewise.optimizer.trainers.registry import Method
from slicewise.optimizer.values import Strategy, Trial
from slicewise.prover_runner.execution.executors import (
    Choose,
    Executor,
    LocalPool,
    ReplayPool,
    TrialResult,
    TrialRunner,
    all_axioms,
    refusal_of,
)
from slicewise.prover_runner.execution.replay import Replay
from slicewise.prover_runner.execution.runner import Runner, Runners
from slicewise.prover_runner.formats.run_sets import RunSet
from slicewise.prover_runner.problems.problem import Problem
from slicewise.prover_runner.processes.cores import core_count
from slicewise.prover_runner.spaces.restrictions import plain_strategy

_FEW_BUILT_IN = 50  # up to this many built-in strategies are all tried; among more, the model chooses
_SCREENING_SECONDS = 2.0  # soundness checks during training may cost this much,
_SCREENING_SHARE = 0.01  # and this share of the train time spent
_REFUSAL_SECONDS = 0.2  # for a run that only shows whether the prover accepts a problem
_LEAST_PARSING_LIMIT = 1.0  # seconds; a problem that takes longer than this and the budget to parse is left out
_PARSING_SAMPLE = 4  # so many problems may replace the stored time of parsing
_MOST_MESSAGES = 5  # refusals are no longer announced after this many


class _StoredSteering(Steering):
    """Also stores the runs, checks the trainer's favourite strategies for soundness, and reports progress."""

    def __init__(
        self,
        evidence: Evidence,
        task: Task,
        watcher: Watcher,
        checker: SoundnessChecker | None = None,
        chooser: Chooser | None = None,
    ) -> None:
        self._campaign = campaign = evidence.campaign
        super().__init__(Method.parse(campaign.settings.method).start(task, evidence.table))
        self._evidence = evidence
        self._checker = checker
        self._chooser = chooser
        self._watcher = watcher
        self._log = RunLog(campaign)
        self._heartbeat = Heartbeat(campaign)
        self._runs = campaign.totals().runs
        self._spent = campaign.totals().prover_seconds
        self._said: set[str] = set()
        self._parsing: dict[str, dict[int, float]] = {prover.name: {} for prover in campaign.provers}  # by problem
        self._solved = set((evidence.table.state == Cell.SOLVED).any(axis=0).nonzero()[0].tolist())

    def _say_once(self, key: str, message: str) -> None:
        if key not in self._said:
            self._said.add(key)
            self._watcher.say(message)

    def review(self) -> Sequence[Conflict]:
        self._evidence.review()
        # An unsound favourite would misdirect the rest of the training, so the checks cannot wait for its end.
        if self._checker and self._checker.seconds < _SCREENING_SECONDS + _SCREENING_SHARE * self._spent:
            self._checker.screen(self._latest.favourites)
        for strategy, reason in self._evidence.table.banned.items():
            label = self._evidence.label(strategy)
            self._say_once(label, f"Banned {label}: {reason}")
        return self._evidence.conflicts

    def tell(self, results: Sequence[TrialResult]) -> None:
        super().tell(results)
        if self._chooser:
            self._chooser.tell(results)

    def plan(self, told: Sequence[TrialResult], spent: float) -> list[Trial]:
        trials = super().plan(told, spent)
        return self._chooser.amended(trials) if self._chooser else trials

    def _note_parsing(self, trial: Trial, seconds: float) -> None:
        """Stores the median problem's time of parsing, each time that twice as many problems have been parsed."""
        prover = self._campaign.prover_named(trial.strategy.prover)
        times = self._parsing[prover.name]
        if trial.problem in times:
            return
        times[trial.problem] = seconds
        if len(times).bit_count() == 1 and (len(times) >= _PARSING_SAMPLE or not prover.parsing):
            self._campaign.change_prover(replace(prover, parsing=median(times.values())))

    def record(self, results: Sequence[TrialResult], spent: float) -> None:
        made = made_runs(results)
        for trial, outcome in made:
            if outcome.parsing:
                self._note_parsing(trial, outcome.parsing)
        if made:
            self._log.append(made)
        for result in results:
            if result.refusal:
                prover = result.trial.strategy.prover
                store_refusals(self._campaign, prover, {result.trial.problem: result.refusal})
                if len(self._said) < _MOST_MESSAGES:
                    name = self._campaign.training[result.trial.problem].name
                    self._say_once(
                        name,
                        f"{'The prover' if self._campaign.only_prover else prover} refuses {name}: {result.refusal}",
                    )
        self._runs += len(made)
        self._spent = spent
        self._solved.update(
            trial.problem for trial, outcome in made if outcome.status in self._campaign.settings.goal.statuses
        )
        strategies = len(self._evidence.table.strategies)
        self._watcher.update(spent, f"{self._runs} runs, {strategies} strategies, {len(self._solved)} problems solved")

    def tick(self, executor: Executor) -> None:
        self._heartbeat.beat(self._runs, self._spent, executor)


def _task(evidence: Evidence, source: Source, built_in: Mapping[str, Sequence[Strategy]]) -> Task:
    """`built_in` is by prover. The provers' starting strategies take turns, each followed by any cut variant."""
    settings, provers = evidence.campaign.settings, evidence.campaign.provers
    queues, suggestions = [], list[Strategy]()
    for prover in provers:
        own = list(built_in.get(prover.name, ()))
        queue = [evidence.strategies[position] for position in prover.starters]
        queue, own = (queue + own, []) if len(own) <= _FEW_BUILT_IN else (queue, own)
        for space in (space for space in spaces_in(source) if space.prover == prover.name):
            queue = list(filter(None, chain.from_iterable(zip_longest(queue, cut_variants(queue, space)))))
            own += list(cut_variants(own, space))
        queues.append(queue)
        suggestions += own
    starters = list(filter(None, chain.from_iterable(zip_longest(*queues))))
    task = Task(evidence.frame(settings.budget), source, starters, suggestions, settings.train_time, settings.seed)
    return replace(task, start_up={prover.name: prover.start_up for prover in provers})


def _run_loop(campaign: Campaign, steering: Steering, executor: Executor, watcher: Watcher) -> None:
    train_time = campaign.settings.train_time
    watcher.begin("Training", train_time)
    with threadpool_limits(1):  # the provers need the cores
        Loop(steering, executor, campaign.totals().prover_seconds, train_time).run()


def _renew_refusals(campaign: Campaign, runner: Runner, plain: Strategy, problems: Sequence[Problem]) -> None:
    """Stores those for a problem's language, and tries the stored ones again, since their cause may have passed."""
    prover = runner.prover
    unread = {column for column, problem in enumerate(problems) if problem.language not in prover.languages}
    stored = load_refusals(campaign, prover.name)
    tried = {c: refusal_of(runner, plain, problems[c], _REFUSAL_SECONDS) for c in sorted(unread ^ stored.keys())}
    store_refusals(campaign, prover.name, {column: refusal for column, (refusal, _) in tried.items()})
    store_checks(campaign, {}, sum(seconds for _, seconds in tried.values()))


def _executor(
    campaign: Campaign,
    runners: Runners,
    plain: Mapping[str, Strategy],
    problems: Sequence[Problem],
    resources: Resources,
    watcher: Watcher,
    choose: Choose,
) -> Executor:
    parsing_seconds = max(campaign.settings.budget, _LEAST_PARSING_LIMIT)
    if not resources.cluster:
        trials = {
            name: TrialRunner(runner, plain[name], parsing_seconds, campaign.has_cuts)
            for name, runner in runners.items()
        }
        return LocalPool(trials, problems, resources.jobs or core_count(), choose)
    from slicewise.prover_runner.execution.cluster import pool as remote  # noqa: PLC0415 (slow to load)

    provers = tuple(
        remote.ProverSettings(p.name, str(p.key), plain[p.name], p.calibration, runners[p.name].prover.languages)
        for p in campaign.provers
    )
    settings = remote.RunSettings(
        provers, campaign.settings.memory_mb, campaign.provers[0].processor, parsing_seconds, campaign.has_cuts
    )
    return remote.cluster_pool(resources.cluster, settings, problems, watcher.say, choose)


def train_live(
    campaign: Campaign, provers: Provers, problems: Sequence[Problem], resources: Resources, watcher: Watcher
) -> None:
    """Trains with real runs of the `provers` on the training `problems`."""
    spaces = {name: space_of(campaign, prover) for name, prover in provers.items()}
    plain = {name: plain_strategy(prover, spaces[name]) for name, prover in provers.items()}
    built_in = {}
    with Runners(provers.values(), campaign.settings.memory_mb) as runners:
        for name, prover in provers.items():
            fitted = map(spaces[name].strategy, prover.built_in_settings(needs_of(campaign, name)))
            built_in[name] = list(dict.fromkeys(filter(None, fitted)))
            _renew_refusals(campaign, runners[name], plain[name], problems)
        evidence = Evidence(campaign)
        task = _task(evidence, joined(list(spaces.values())), built_in)
        task = replace(task, parses_each_run=not all(prover.parses_once for prover in provers.values()))
        chooser = Chooser(evidence, problems) if campaign.has_cuts else None
        checker = SoundnessChecker(evidence, runners, problems, chooser.ranker if chooser else None)
        executor = _executor(
            campaign, runners, plain, problems, resources, watcher, chooser.kept if chooser else all_axioms
        )
        _run_loop(campaign, _StoredSteering(evidence, task, watcher, checker, chooser), executor, watcher)
    if campaign.has_cuts:
        watcher.begin("Learning to rank axioms", 1)
        build_ranker(campaign, problems)
    if len(refusals := refused_by_all(campaign)) == len(problems):
        raise InputError(f"the prover refuses every problem. On {campaign.training[0].name}: {refusals[0]}")


def positions_in(run_set: RunSet, campaign: Campaign, records: Sequence[ProblemRecord]) -> list[int]:
    """Returns where some of a replayed campaign's problems stand in its run set, which must not have changed."""
    positions = {name: position for position, name in enumerate(run_set.problems)}
    if list(run_set.runs.strategies) != campaign.strategies() or any(r.name not in positions for r in records):
        raise InputError(f"{campaign.settings.replay} has changed since campaign {campaign.name} began")
    return [positions[record.name] for record in records]


def train_on_replay(campaign: Campaign, run_set: RunSet, watcher: Watcher, pool: Executor | None = None) -> None:
    """Trains on recorded runs, which the trainer sees only as it asks for them."""
    replay = Replay(run_set)
    problems = positions_in(run_set, campaign, campaign.training)
    evidence = Evidence(campaign)
    task = replace(_task(evidence, Pool(run_set.runs.strategies), {}), runnable=replay.recorded(problems))
    _run_loop(campaign, _StoredSteering(evidence, task, watcher), pool or ReplayPool(replay, problems), watcher)
