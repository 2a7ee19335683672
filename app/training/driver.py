"""Training a stored campaign until its train time is spent."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from threadpoolctl import threadpool_limits

from slicewise.app.evidence.checks import SoundnessChecker
from slicewise.app.evidence.prover import needs_of, space_of
from slicewise.app.evidence.runs import Evidence
from slicewise.app.store.campaigns import Campaign
from slicewise.app.store.records import ProblemRecord
from slicewise.app.store.runs import RunLog
from slicewise.app.system.progress import Watcher
from slicewise.app.training.heartbeat import Heartbeat
from slicewise.app.training.loop import Loop
from slicewise.app.training.steering import Steering
from slicewise.optimizer.errors import InputError
from slicewise.optimizer.runs.conflicts import Conflict
from slicewise.optimizer.strategies.pool import Pool
from slicewise.optimizer.strategies.space import Source
from slicewise.optimizer.trainers.base import Task
from slicewise.optimizer.trainers.registry import Method
from slicewise.optimizer.values import Strategy
from slicewise.prover_runner.execution.calibration import processor
from slicewise.prover_runner.execution.cluster.credentials import Cluster
from slicewise.prover_runner.execution.executors import Executor, LocalPool, ReplayPool, TrialResult, refusal_of
from slicewise.prover_runner.execution.replay import Replay
from slicewise.prover_runner.execution.runner import Runner
from slicewise.prover_runner.formats.run_sets import RunSet
from slicewise.prover_runner.pins import while_unchanged
from slicewise.prover_runner.problems.problem import Problem
from slicewise.prover_runner.problems.reader import ProblemReader
from slicewise.prover_runner.processes.cores import core_count
from slicewise.prover_runner.provers.base import Prover
from slicewise.prover_runner.spaces.restrictions import plain_strategy

_FEW_BUILT_IN = 50  # so few are all tried; more are screened on the model
_SCREENING_SHARE, _SCREENING_SECONDS = 0.01, 2.0  # of the train time, and beyond: what early soundness checks may cost
_REFUSAL_SECONDS = 0.2


@dataclass(frozen=True)
class Resources:
    """Where the runs are made."""

    jobs: int | None = None
    cluster: Cluster | None = None


class _StoredSteering(Steering):
    """Also stores the runs, checks the favourites for soundness, and reports."""

    def __init__(self, evidence: Evidence, task: Task, checker: SoundnessChecker | None, watcher: Watcher) -> None:
        self._campaign = campaign = evidence.campaign
        super().__init__(Method.parse(campaign.settings.method).start(task, evidence.table))
        self._evidence, self._checker, self._watcher = evidence, checker, watcher
        self._log, self._runs = RunLog(campaign), campaign.totals().runs
        self._messages: set[str] = set()
        self._pulse, self._spent = Heartbeat(campaign), campaign.totals().prover_seconds

    def _say_once(self, key: str, message: str) -> None:
        if key not in self._messages:
            self._messages.add(key)
            self._watcher.say(message)

    def _review(self) -> Sequence[Conflict]:
        evidence = self._evidence
        evidence.review()
        # Now, as an unsound favourite would misdirect the rest of the training.
        if self._checker and self._checker.seconds < _SCREENING_SECONDS + _SCREENING_SHARE * self._spent:
            self._checker.screen(self._latest.favourites)
        for strategy, reason in evidence.bans.items():
            self._say_once(strategy.name, f"Banned {strategy.name}: {reason}")
        return evidence.conflicts

    def record(self, results: Sequence[TrialResult], spent: float) -> None:
        if made := [(result.trial, result.outcome) for result in results if result.outcome]:
            self._log.append(made)
        for result in results:
            if result.refusal:
                self._campaign.refuse(result.trial.problem, result.refusal)
                if len(self._messages) < 5:
                    name = self._campaign.training[result.trial.problem].name
                    self._say_once(name, f"The prover refuses {name}: {result.refusal}")
        self._runs, self._spent = self._runs + len(made), spent
        coverage = self._latest.coverage
        outlook = (
            f", {len(self._evidence.table.strategies)} strategies, about {coverage:.0%} solved" if coverage else ""
        )
        self._watcher.update(spent, f"{self._runs} runs{outlook}")

    def tick(self, executor: Executor) -> None:
        self._pulse.beat(self._runs, self._spent, self._latest.coverage, executor)


def _task(evidence: Evidence, source: Source, built_in: Sequence[Strategy]) -> Task:
    settings = evidence.campaign.settings
    starters = [evidence.strategies[position] for position in evidence.campaign.setup.starters]
    if len(built_in) <= _FEW_BUILT_IN:
        starters, built_in = [*starters, *built_in], []
    return Task(evidence.frame(settings.budget), source, starters, built_in, settings.train_time, settings.seed)


def _drive(campaign: Campaign, steering: Steering, executor: Executor, watcher: Watcher) -> None:
    train_time = campaign.settings.train_time
    watcher.begin("Training", train_time)
    with threadpool_limits(1):  # the cores are the provers'
        Loop(steering, executor, campaign.totals().prover_seconds, train_time).run()


def _cluster_pool(
    campaign: Campaign, cluster: Cluster, prover: Prover, plain: Strategy, problems: Sequence[Problem], watcher: Watcher
) -> Executor:
    from slicewise.prover_runner.execution.cluster.pool import DaskPool, Packed
    from slicewise.prover_runner.execution.cluster.workshop import Contract, Parcel

    reader = ProblemReader()

    def pack(position: int) -> Packed:
        problem = problems[position]
        files = while_unchanged(problem.pins, lambda: reader.packed(problem))
        return Parcel(problem.digest, problem.shuffle, list(files)), files

    machine = campaign.setup.calibration, campaign.setup.processor or processor()
    contract = Contract(prover.name, prover.key, plain, campaign.settings.memory_mb, *machine)
    return DaskPool(cluster, contract, pack, watcher.say)


def _reconsider_refusals(campaign: Campaign, runner: Runner, plain: Strategy, problems: Sequence[Problem]) -> None:
    """The cause may have passed, as when a file was missing. If it has not, training finds out again."""
    for position in campaign.refusals():
        refusal, seconds = refusal_of(runner, plain, problems[position], _REFUSAL_SECONDS)
        campaign.refuse(position, refusal)
        campaign.record_checks({}, seconds)


def train_live(
    campaign: Campaign, prover: Prover, problems: Sequence[Problem], resources: Resources, watcher: Watcher
) -> None:
    settings, needs = campaign.settings, needs_of(campaign)
    space = space_of(campaign, prover)
    plain = plain_strategy(prover, space)
    built_in = list(
        dict.fromkeys(found for entry in prover.built_in_settings(needs) if (found := space.strategy(entry)))
    )
    with Runner(prover, settings.memory_mb) as runner:
        _reconsider_refusals(campaign, runner, plain, problems)
        evidence = Evidence(campaign)
        checker = SoundnessChecker(evidence, runner, problems)
        steering = _StoredSteering(evidence, _task(evidence, space, built_in), checker, watcher)
        if resources.cluster:
            pool = _cluster_pool(campaign, resources.cluster, prover, plain, problems, watcher)
        else:
            pool = LocalPool(runner, plain, problems, resources.jobs or core_count())
        _drive(campaign, steering, pool, watcher)
    if len(refusals := campaign.refusals()) == len(problems):
        raise InputError(f"the prover refuses every problem. On {campaign.training[0].name}: {refusals[0]}")


def positions_in(run_set: RunSet, campaign: Campaign, records: Sequence[ProblemRecord]) -> list[int]:
    positions = {name: position for position, name in enumerate(run_set.problems)}
    if list(run_set.runs.strategies) != campaign.strategies() or any(r.name not in positions for r in records):
        raise InputError(f"{campaign.settings.replay} has changed since campaign {campaign.name} began")
    return [positions[record.name] for record in records]


def train_on_replay(campaign: Campaign, run_set: RunSet, watcher: Watcher, pool: Executor | None = None) -> None:
    replay, problems, evidence = Replay(run_set), positions_in(run_set, campaign, campaign.training), Evidence(campaign)
    task = replace(_task(evidence, Pool(run_set.runs.strategies), []), runnable=replay.recorded(problems))
    _drive(campaign, _StoredSteering(evidence, task, None, watcher), pool or ReplayPool(replay, problems), watcher)
