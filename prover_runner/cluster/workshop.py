"""A worker's side: its provers, the problem files that it was sent, and the tasks that Dask calls."""

import socket
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from optimizer.errors import InputError
from optimizer.values import Trial
from prover_runner.calibration import calibrate
from prover_runner.executors import Result, TrialRunner
from prover_runner.problem import Problem
from prover_runner.provers.base import Prover
from prover_runner.runner import Runner

_ALIKE = 1.1  # a calibration that differs by less is taken for noise


@dataclass(frozen=True)
class Contract:
    """What a campaign asks of its workers."""

    prover_name: str
    prover_key: str
    memory_mb: int
    calibration: float | None  # seconds, on the machine that its times refer to


class Parcel(NamedTuple):
    """A problem as files that are named by their content. Its own is the last."""

    digest: str
    shuffle: int
    files: Sequence[str]


class Workshop:
    def __init__(
        self, provers: Sequence[Prover], cores: int, memory_mb: int, folder: Path, say: Callable[[str], None]
    ) -> None:
        self.cores, self.folder = cores, folder
        self._provers, self._memory_mb, self._say = {prover.key: prover for prover in provers}, memory_mb, say
        self._runners: dict[Contract, tuple[TrialRunner, float]] = {}
        self._open, self._lock = ExitStack(), threading.Lock()

    def offers(self) -> list[str]:
        return [f"{prover.name} {key[:12]}" for key, prover in self._provers.items()]

    def stop_runs(self) -> None:
        self._runners.clear()
        self._open.close()

    def _runner(self, contract: Contract) -> tuple[TrialRunner, float]:
        with self._lock:
            if contract not in self._runners:
                memory_mb = min(contract.memory_mb, max(self._memory_mb // self.cores, 1))
                runner = self._open.enter_context(Runner(self._provers[contract.prover_key], memory_mb))
                seconds = contract.calibration and calibrate(runner)
                slowness = seconds / contract.calibration if seconds and contract.calibration else 1.0
                self._runners[contract] = TrialRunner(runner), 1.0 if 1 / _ALIKE < slowness < _ALIKE else slowness
            return self._runners[contract]

    def accept(self, contract: Contract) -> float:
        """How many times slower this machine is than the campaign's own."""
        if contract.prover_key not in self._provers:
            wanted = f"{contract.prover_name} {contract.prover_key[:12]}"
            reason = f"the campaign's prover binary is {wanted}, and this worker has {', '.join(self.offers())}"
            self._say(f"Refused: {reason}.")
            raise InputError(reason)
        return self._runner(contract)[1]

    def missing(self, names: Sequence[str]) -> list[str]:
        return [name for name in names if not (self.folder / name).exists()]

    def receive(self, files: Mapping[str, bytes]) -> None:
        for name, content in files.items():
            draft = self.folder / f"{name}.{threading.get_ident()}"
            draft.write_bytes(content)
            draft.replace(self.folder / name)

    def run(self, contract: Contract, batch: Sequence[tuple[Trial, Parcel]]) -> list[Result]:
        (runner, slowness), host, results = self._runner(contract), socket.gethostname(), []
        for trial, (digest, shuffle, files) in batch:
            problem = Problem(self.folder / files[-1], self.folder, digest, {}, None, False, str(self.folder), shuffle)
            result = runner.run(replace(trial, limit=trial.limit * slowness), problem)
            if made := result.outcome:
                made = replace(made, seconds=made.seconds / slowness, raw_seconds=made.seconds, host=host)
            results.append(Result(trial, made, result.refusal))
        return results


def on_worker(method: str, *arguments: Any) -> Any:
    from distributed import get_worker

    return getattr(get_worker().workshop, method)(*arguments)
