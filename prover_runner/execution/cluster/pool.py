"""The coordinator's side of a cluster: an executor that sends batches of trials to each core of each worker."""

import asyncio
import logging
import threading
import time
import uuid
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, wait
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, partial
from statistics import fmean
from typing import Any

from slicewise.optimizer.errors import SlicewiseError, UnavailableError
from slicewise.optimizer.values import Trial
from slicewise.prover_runner.execution.cluster.credentials import Cluster
from slicewise.prover_runner.execution.cluster.worker import Manifest, between_tasks, on_worker
from slicewise.prover_runner.execution.cluster.worker import ProverSettings as ProverSettings
from slicewise.prover_runner.execution.cluster.worker import RunSettings as RunSettings
from slicewise.prover_runner.execution.executors import Choose, Executor, Kept, TrialResult, all_axioms
from slicewise.prover_runner.pins import while_unchanged
from slicewise.prover_runner.problems.problem import Problem
from slicewise.prover_runner.problems.rewriting import packed

_BATCH_SECONDS = 2.0  # the sum of the limits in a batch, or twice this while the queue is long; most runs end sooner
_BATCH_RUNS = 64
_POLL_SECONDS = 0.5
_RENEWAL_SECONDS = 3
_FAILURES = 5  # failed batches in a row for each core, after which a worker is refused

Waiting = tuple[Trial, Future[TrialResult]]
PackedProblem = tuple[Manifest, Mapping[str, bytes]]  # a problem, with the content of each of its files


@dataclass
class _Worker:
    """What the coordinator knows of one worker."""

    address: str
    name: str
    cores: int
    client: Any  # the Dask client through which it was found
    slowness: float | None = None  # known once it is accepted
    provers: Sequence[str] = ()  # those of the campaign's that it has
    refusal: str | None = None  # why it gets no trials
    gone: bool = False
    runs: int = 0
    failures: int = 0
    files: set[str] = field(default_factory=set)  # those that it is known to have
    sending: threading.Lock = field(default_factory=threading.Lock)


class _Unsendable(Exception):
    """A problem's files have changed or gone on the coordinator. This is not counted against the worker."""


def _start_thread(target: Callable[..., None], *arguments: Any) -> threading.Thread:
    thread = threading.Thread(target=target, args=arguments, daemon=True)
    thread.start()
    return thread


async def _result_of(task: Any) -> Any:
    return await task


class DaskPool(Executor):
    """Runs trials on the workers of a cluster. `cluster_pool` builds one for a campaign.

    `pack` gives the files of the training problem at a position, `say` prints messages for the user, and `choose` gives
    the axioms of a trial.

    The pool assigns tasks to workers itself, since only it knows which workers were accepted and which files each has.
    One thread tracks the workers, one renews their leases, and one for each remote core feeds it from the queues.
    """

    def __init__(
        self,
        cluster: Cluster,
        settings: RunSettings,
        pack: Callable[[int], PackedProblem],
        say: Callable[[str], None],
        choose: Choose = all_axioms,
    ) -> None:
        self._choose = choose
        logging.getLogger("distributed").setLevel(logging.CRITICAL)
        self._cluster = cluster
        self._settings = settings
        self._packer = pack
        self._say = say
        self._parcel = cache(lambda problem: self._pack(problem)[0])
        self._queues = {prover.name: deque[Waiting]() for prover in settings.provers}
        self._workers: dict[str, _Worker] = {}
        self._submitted = threading.Condition()  # guards the queues
        self._closed = threading.Event()
        self._client: Any = None
        self._reachable = True
        self._count_cores()
        self._tracker = _start_thread(self._track_workers)
        _start_thread(self._renew_leases)

    def _pack(self, problem: int) -> PackedProblem:
        try:
            return self._packer(problem)
        except SlicewiseError as error:
            raise _Unsendable from error

    def _order(self, trial: Trial) -> tuple[Trial, Manifest, Kept]:
        try:
            return trial, self._parcel(trial.problem), self._choose(trial)
        except SlicewiseError as error:
            raise _Unsendable from error

    def _count_cores(self) -> None:
        self.cores = sum(w.cores for w in list(self._workers.values()) if w.slowness and not w.refusal)
        self.room = 2 * _BATCH_RUNS * max(self.cores, 1)

    def workers(self) -> list[dict[str, Any]]:
        shown = ("name", "cores", "slowness", "refusal", "runs", "provers")
        return [{key: getattr(worker, key) for key in shown} for worker in list(self._workers.values())]

    def submit(self, trial: Trial) -> Future[TrialResult]:
        future: Future[TrialResult] = Future()
        with self._submitted:
            queue = self._queues[trial.strategy.prover]
            queue.append((trial, future))
            if len(queue) == 1:
                self._submitted.notify_all()
        return future

    def _present(self) -> dict[str, Any]:
        """The scheduler's workers by address, connecting first if need be. Empty while it cannot be reached."""
        try:
            self._client = self._client or self._cluster.client()
            self._reachable = True
            return self._client.sync(self._client.scheduler.identity, n_workers=-1, callback_timeout=30)["workers"]
        except Exception as error:  # Dask has many ways to say that the scheduler has gone
            if self._reachable:
                self._say(f"Waiting for the scheduler: {error}")
            with suppress(Exception):  # also if there is no client
                self._client.close(timeout=2)
            self._client = None
            self._reachable = False
            return {}

    def _track_workers(self) -> None:
        was_alone, lacked = False, set[str]()
        while not self._closed.is_set():
            present = self._present()
            for address in self._workers.keys() - present.keys():
                self._workers[address].gone = True
                self._say(f"Worker {self._workers.pop(address).name} has left; its runs are queued again.")
            for address in present.keys() - self._workers.keys():
                worker = _Worker(address, str(present[address]["name"]), present[address]["nthreads"], self._client)
                self._workers[address] = worker
                _start_thread(self._admit, worker)
            self._count_cores()
            alone = all(worker.refusal for worker in self._workers.values())
            if alone and not was_alone and self._client:
                self._say(f"Waiting for workers: slicewise worker {self._cluster.address}")
            was_alone = alone
            able = [worker for worker in self._workers.values() if not worker.refusal]
            if able and all(worker.provers for worker in able):
                lacking = self._queues.keys() - {prover for worker in able for prover in worker.provers}
                for prover in sorted(lacking - lacked):
                    self._say(f"Waiting for a worker that has the campaign's binary of {prover}.")
                lacked = lacking
            self._closed.wait(_POLL_SECONDS)

    def _tell_all(self, method: str) -> None:
        """Calls a `WorkerService` method on every worker, without waiting for a free thread. It ignores errors."""
        with suppress(Exception):
            message = partial(self._client.run, between_tasks, method, self._settings, on_error="ignore")
            self._client.sync(message, callback_timeout=_RENEWAL_SECONDS)

    def _renew_leases(self) -> None:
        while not self._closed.wait(_RENEWAL_SECONDS):
            self._tell_all("renew")

    def _call(self, worker: _Worker, method: str, *arguments: Any) -> Any:
        """Calls a `WorkerService` method on one worker, and waits for its result while the worker is there."""
        # Inside a partial, Dask does not search the arguments for futures.
        work = partial(on_worker, method, *arguments)
        task = worker.client.submit(work, key=f"{method}-{uuid.uuid4().hex}", workers=[worker.address])
        # Dask's own timeout would cancel a transfer that it shares among all waiting calls.
        outcome = asyncio.run_coroutine_threadsafe(_result_of(task), worker.client.loop.asyncio_loop)
        while not (worker.gone or self._closed.is_set()):
            if wait([outcome], timeout=1).done:
                return outcome.result()
        task.release()
        raise UnavailableError("it has left")

    def _refuse(self, worker: _Worker, error: BaseException) -> None:
        if not (worker.gone or worker.refusal or self._closed.is_set()):
            worker.refusal = str(error) or type(error).__name__
            self._say(f"Worker {worker.name} is refused: {worker.refusal}")

    def _admit(self, worker: _Worker) -> None:
        """Offers the campaign to a new worker, and starts to feed its cores if it accepts."""
        try:
            factors = self._call(worker, "accept", self._settings)
        except Exception as error:
            self._refuse(worker, error)
            return
        worker.provers, worker.slowness = list(factors), fmean(factors.values())
        which = f", for {' and '.join(factors)}" * (len(self._queues) > 1)
        self._say(
            f"Worker {worker.name} joins with {worker.cores} cores, at a slowness of {worker.slowness:.2f}{which}."
        )
        self._count_cores()
        for _ in range(worker.cores):
            _start_thread(self._feed, worker)

    def _take(self, worker: _Worker) -> list[Waiting]:
        """Takes a batch from the worker's longest queue. From a short one it takes less, to leave some for others."""
        queues = [self._queues[prover] for prover in worker.provers]
        with self._submitted:
            was_idle = not any(queues) and self._submitted.wait(_POLL_SECONDS)
        if was_idle:
            time.sleep(0.01)  # trials are submitted one by one, so let a batch gather
        with self._submitted:
            if worker.gone or self._closed.is_set():
                return []
            queue = max(queues, key=len)
            share = sum(map(len, queues)) / max(self.cores, 1)
            batch: list[Waiting] = []
            seconds = 0.0
            while queue and len(batch) < _BATCH_RUNS:
                batch.append(queue.popleft())
                seconds += batch[-1][0].limit
                if seconds >= _BATCH_SECONDS * (2 if len(batch) < share else 1):
                    break
            return batch

    def _send_files(self, worker: _Worker, problems: set[int]) -> None:
        """Sends the files of these problems that the worker does not have."""
        with worker.sending:
            owners = {name: p for p in problems for name in self._parcel(p).files if name not in worker.files}
            if owners and (missing := self._call(worker, "missing", list(owners))):
                packs = {problem: self._pack(problem)[1] for problem in {owners[name] for name in missing}}
                self._call(worker, "receive", {name: packs[owners[name]][name] for name in missing})
            worker.files.update(owners)

    def _run(self, worker: _Worker, batch: list[Waiting]) -> None:
        self._send_files(worker, {trial.problem for trial, _ in batch})
        results = self._call(worker, "run", self._settings, [self._order(trial) for trial, _ in batch])
        worker.runs += len(batch)
        worker.failures = 0
        for (trial, future), result in zip(batch, results, strict=True):
            future.set_result(replace(result, trial=replace(trial, limit=result.trial.limit)))

    def _feed(self, worker: _Worker) -> None:
        """Keeps one core of a worker busy. A batch that fails there goes back to the front of the queue."""
        while not (worker.gone or worker.refusal or self._closed.is_set()):
            if not (batch := self._take(worker)):
                continue
            try:
                self._run(worker, batch)
            except _Unsendable as error:
                batch[0][1].set_exception(error.__cause__)
            except Exception as error:
                with self._submitted:
                    self._queues[batch[0][0].strategy.prover].extendleft(batch[::-1])
                    self._submitted.notify_all()
                worker.failures += 1
                self._closed.wait(2 * _POLL_SECONDS)  # long enough to see whether it has left
                if worker.failures >= _FAILURES * worker.cores:
                    self._refuse(worker, error)

    def close(self) -> None:
        self._closed.set()
        self._tracker.join(10)
        if self._client:
            self._tell_all("release")
            with suppress(Exception):
                self._client.close(timeout=2)


def cluster_pool(
    cluster: Cluster,
    settings: RunSettings,
    problems: Sequence[Problem],
    say: Callable[[str], None],
    choose: Choose = all_axioms,
) -> DaskPool:
    """Returns an executor that runs trials on the training `problems`. `say` prints messages for the user."""

    def pack(position: int) -> PackedProblem:
        problem = problems[position]
        files = while_unchanged(problem.pins, lambda: packed(problem))
        return Manifest(problem.digest, problem.shuffle, list(files)), files

    return DaskPool(cluster, settings, pack, say, choose)
