"""The worker's side of a cluster: its provers, the problem files that it was sent, and the calls that it serves."""

import socket
import threading
import time
import uuid
from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from distributed import get_worker

from slicewise.optimizer.errors import InputError
from slicewise.optimizer.values import Strategy, Trial
from slicewise.prover_runner.execution.calibration import calibrate, processor, slowness
from slicewise.prover_runner.execution.executors import Kept, TrialResult, TrialRunner
from slicewise.prover_runner.execution.runner import Runners
from slicewise.prover_runner.problems.files import SMT_SUFFIX
from slicewise.prover_runner.problems.problem import Language, Problem
from slicewise.prover_runner.provers.base import Prover

_LEASE_SECONDS = 30  # a campaign whose coordinator has been silent this long is released


@dataclass(frozen=True)
class ProverSettings:
    """How a worker makes the runs of one prover."""

    name: str
    key: str
    plain: Strategy  # as for `TrialRunner`
    calibration: float | None  # the result of `calibrate` on the machine to which the campaign's times refer
    languages: tuple[Language, ...] = ()  # those in which it is used, if they are known


@dataclass(frozen=True)
class RunSettings:
    """The provers and the settings with which a worker makes a campaign's runs."""

    provers: tuple[ProverSettings, ...]
    memory_mb: int
    processor: str | None  # the model of CPU to which the campaign's times refer
    parsing_seconds: float = 1.0  # as for `TrialRunner`
    has_cuts: bool = False  # likewise
    number: int = field(default_factory=lambda: uuid.uuid4().int)  # tells campaigns with equal settings apart


class Manifest(NamedTuple):
    """Tells a worker which of its files make up a problem."""

    digest: str
    shuffle: int
    files: Sequence[str]  # named by their content hashes: the includes, and then the problem's own file


@dataclass
class _Lease:
    """What a worker keeps for one campaign, for as long as the coordinator renews it."""

    runners: Runners
    trials: dict[str, TrialRunner]  # by prover, for those that the worker has
    slowness: dict[str, float]
    renewed: float  # by `time.monotonic`


class WorkerService:
    """Makes the runs that coordinators send to one worker. `DaskPool` calls its methods through Dask.

    `memory_mb` is for all the `cores` together, `folder` receives the problem files, and `say` prints messages.
    """

    def __init__(
        self, provers: Sequence[Prover], cores: int, memory_mb: int, folder: Path, say: Callable[[str], None]
    ) -> None:
        self.cores = cores
        self.folder = folder
        self._provers = {prover.key: prover for prover in provers}
        self._memory_mb_per_core = max(memory_mb // cores, 1)
        self._say = say
        self._leases: dict[RunSettings, _Lease] = {}
        self._lock = threading.Lock()

    def offers(self) -> list[str]:
        """The name and short hash of each prover that this worker has."""
        return [f"{prover.name} {key[:12]}" for key, prover in self._provers.items()]

    def renew(self, settings: RunSettings) -> None:
        if lease := self._leases.get(settings):
            lease.renewed = time.monotonic()

    def release(self, settings: RunSettings) -> None:
        """Ends a campaign's lease, and kills its remaining runs."""
        if lease := self._leases.pop(settings, None):
            lease.runners.__exit__()

    def release_expired(self, seconds: float = _LEASE_SECONDS) -> None:
        """Ends the leases that have not been renewed for this long."""
        for settings, lease in list(self._leases.items()):
            if time.monotonic() - lease.renewed >= seconds:
                self.release(settings)

    def _lease(self, settings: RunSettings) -> _Lease:
        """The campaign's lease. Making a new one times this machine."""
        with self._lock:
            if not (lease := self._leases.get(settings)):
                offered = [wanted for wanted in settings.provers if wanted.key in self._provers]
                runners = Runners(map(self._adapter, offered), min(settings.memory_mb, self._memory_mb_per_core))
                lease = _Lease(runners, {}, dict.fromkeys(runners, 1.0), 0.0)
                for wanted in offered:
                    name = wanted.name
                    if wanted.calibration and (seconds := calibrate(runners[name])):
                        lease.slowness[name] = slowness(seconds, wanted.calibration, settings.processor == processor())
                    parsing_seconds = settings.parsing_seconds * lease.slowness[name]
                    lease.trials[name] = TrialRunner(runners[name], wanted.plain, parsing_seconds, settings.has_cuts)
                lease.renewed = time.monotonic()
                self._leases[settings] = lease
            return lease

    def _adapter(self, wanted: ProverSettings) -> Prover:
        prover = copy(self._provers[wanted.key])
        prover.name, prover.languages = wanted.name, wanted.languages or prover.languages
        return prover

    def accept(self, settings: RunSettings) -> dict[str, float]:
        """Returns, for each prover whose binary it has, how many times slower it is here. Raises if it has none."""
        if not any(prover.key in self._provers for prover in settings.provers):
            wanted = " or ".join(f"{prover.name} {prover.key[:12]}" for prover in settings.provers)
            reason = f"the campaign's prover binary is {wanted}, and this worker has {', '.join(self.offers())}"
            self._say(f"Refused: {reason}.")
            raise InputError(reason)
        return self._lease(settings).slowness

    def missing(self, names: Sequence[str]) -> list[str]:
        """Which of these files the worker has not yet received."""
        return [name for name in names if not (self.folder / name).exists()]

    def receive(self, files: Mapping[str, bytes]) -> None:
        """Stores files by name. Each appears whole or not at all, since another campaign may be using it."""
        for name, content in files.items():
            draft = self.folder / f"{name}.{threading.get_ident()}"
            draft.write_bytes(content)
            draft.replace(self.folder / name)

    def run(self, settings: RunSettings, batch: Sequence[tuple[Trial, Manifest, Kept]]) -> list[TrialResult]:
        """Runs the trials in turn. Limits and times are in the campaign's seconds, and are scaled for this machine."""
        lease = self._lease(settings)
        results = []
        for trial, (digest, shuffle, files), kept in batch:
            path = self.folder / files[-1]
            smtlib = path.suffix == SMT_SUFFIX
            problem = Problem(path, self.folder, digest, library=str(self.folder), shuffle=shuffle, is_smtlib=smtlib)
            factor = lease.slowness[trial.strategy.prover]
            scaled = replace(trial, limit=trial.limit * factor)
            result = lease.trials[trial.strategy.prover].run(scaled, problem, kept)
            if outcome := result.outcome:
                raw = outcome.seconds
                outcome = replace(outcome, seconds=raw / factor, parsing=outcome.parsing / factor)
                outcome = replace(outcome, raw_seconds=raw, host=socket.gethostname())
            # Dividing would not give back exactly the limit that was asked for.
            limit = trial.limit if result.trial == scaled else result.trial.limit / factor
            results.append(TrialResult(replace(trial, limit=limit), outcome, result.refusal))
        return results


def on_worker(method: str, *arguments: Any) -> Any:
    """A Dask task that calls a method of the worker's `WorkerService`."""
    return getattr(get_worker().service, method)(*arguments)


def between_tasks(method: str, settings: RunSettings, dask_worker: Any) -> None:
    """As `on_worker`, for `Client.run`, which does not wait for a free thread."""
    getattr(dask_worker.service, method)(settings)
