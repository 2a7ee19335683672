"""A worker's side: its provers, the problem files that it was sent, and the tasks that Dask calls."""

import socket
import threading
import time
import uuid
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from slicewise.optimizer.errors import InputError
from slicewise.optimizer.values import Strategy, Trial
from slicewise.prover_runner.execution.calibration import calibrate, processor, slowness
from slicewise.prover_runner.execution.executors import TrialResult, TrialRunner
from slicewise.prover_runner.execution.runner import Runner
from slicewise.prover_runner.problems.files import SMT_SUFFIX
from slicewise.prover_runner.problems.problem import Problem
from slicewise.prover_runner.provers.base import Prover

_LEASE_SECONDS = 30  # after which a silent coordinator is taken for dead


@dataclass(frozen=True)
class Contract:
    """What a campaign asks of its workers."""

    prover_name: str
    prover_key: str
    plain: Strategy  # tells a problem that the prover refuses
    memory_mb: int
    calibration: float | None  # seconds, on the machine that its times refer to
    processor: str  # of that machine
    number: int = field(default_factory=lambda: uuid.uuid4().int)


class Parcel(NamedTuple):
    """A problem as files that are named by their content. Its own is the last."""

    digest: str
    shuffle: int
    files: Sequence[str]


@dataclass
class _Lease:
    runner: Runner
    trials: TrialRunner
    slowness: float
    renewed: float


class Workshop:
    def __init__(
        self, provers: Sequence[Prover], cores: int, memory_mb: int, folder: Path, say: Callable[[str], None]
    ) -> None:
        self.cores, self.folder = cores, folder
        self._provers, self._memory_mb, self._say = {prover.key: prover for prover in provers}, memory_mb, say
        self._leases, self._lock = dict[Contract, _Lease](), threading.Lock()

    def offers(self) -> list[str]:
        return [f"{prover.name} {key[:12]}" for key, prover in self._provers.items()]

    def renew(self, contract: Contract) -> None:
        if lease := self._leases.get(contract):
            lease.renewed = time.monotonic()

    def release(self, contract: Contract) -> None:
        """Kills what still runs for it."""
        if lease := self._leases.pop(contract, None):
            lease.runner.__exit__()

    def release_silent(self, seconds: float = _LEASE_SECONDS) -> None:
        for contract, lease in list(self._leases.items()):
            if time.monotonic() - lease.renewed >= seconds:
                self.release(contract)

    def _lease(self, contract: Contract) -> _Lease:
        with self._lock:
            if not (lease := self._leases.get(contract)):
                memory_mb = min(contract.memory_mb, max(self._memory_mb // self.cores, 1))
                runner = Runner(self._provers[contract.prover_key], memory_mb)
                factor = 1.0
                if contract.calibration and (seconds := calibrate(runner)):
                    factor = slowness(seconds, contract.calibration, contract.processor == processor())
                trials = TrialRunner(runner, contract.plain)
                lease = self._leases[contract] = _Lease(runner, trials, factor, time.monotonic())
            return lease

    def accept(self, contract: Contract) -> float:
        """How many times slower this machine is than the campaign's own."""
        if contract.prover_key not in self._provers:
            wanted = f"{contract.prover_name} {contract.prover_key[:12]}"
            reason = f"the campaign's prover binary is {wanted}, and this worker has {', '.join(self.offers())}"
            self._say(f"Refused: {reason}.")
            raise InputError(reason)
        return self._lease(contract).slowness

    def missing(self, names: Sequence[str]) -> list[str]:
        return [name for name in names if not (self.folder / name).exists()]

    def receive(self, files: Mapping[str, bytes]) -> None:
        for name, content in files.items():
            draft = self.folder / f"{name}.{threading.get_ident()}"
            draft.write_bytes(content)
            draft.replace(self.folder / name)

    def run(self, contract: Contract, batch: Sequence[tuple[Trial, Parcel]]) -> list[TrialResult]:
        lease, host, results = self._lease(contract), socket.gethostname(), []
        for trial, (digest, shuffle, files) in batch:
            path = self.folder / files[-1]
            problem = Problem(path, self.folder, digest, {}, None, False, str(self.folder), shuffle)
            problem = replace(problem, is_smtlib=path.suffix == SMT_SUFFIX)
            scaled = replace(trial, limit=trial.limit * lease.slowness)
            result = lease.trials.run(scaled, problem)
            if made := result.outcome:
                made = replace(made, seconds=made.seconds / lease.slowness, raw_seconds=made.seconds, host=host)
            limit = trial.limit if result.trial == scaled else result.trial.limit / lease.slowness
            results.append(TrialResult(replace(trial, limit=limit), made, result.refusal))
        return results


def on_worker(method: str, *arguments: Any) -> Any:
    from distributed import get_worker

    return getattr(get_worker().workshop, method)(*arguments)


def between_tasks(method: str, contract: Contract, dask_worker: Any) -> None:
    getattr(dask_worker.workshop, method)(contract)
