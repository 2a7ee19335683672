"""The coordinator's side: an executor that feeds each core of each worker with batches of runs."""

import asyncio
import logging
import threading
import time
import uuid
from collections import deque
from collections.abc import Callable, Mapping
from concurrent.futures import Future, wait
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import Any

from slicewise.optimizer.errors import SlicewiseError, UnavailableError
from slicewise.optimizer.values import Trial
from slicewise.prover_runner.execution.cluster.credentials import Cluster
from slicewise.prover_runner.execution.cluster.workshop import Contract, Parcel, between_tasks, on_worker
from slicewise.prover_runner.execution.executors import Executor, TrialResult

_LEAST_SECONDS, _MOST_SECONDS = 2.0, 4.0  # of the limits in a batch; most runs end sooner
_BATCH_RUNS, _GATHERING_SECONDS = 64, 0.01
_POLL_SECONDS, _RENEWAL_SECONDS = 0.5, 3
_FAILURES = 5  # in a row, after which a worker is given no more

Waiting = tuple[Trial, Future[TrialResult]]
Packed = tuple[Parcel, Mapping[str, bytes]]


@dataclass
class _Member:
    address: str
    name: str
    cores: int
    client: Any
    slowness: float | None = None  # known once it is accepted
    refusal: str | None = None
    gone: bool = False
    runs: int = 0
    failures: int = 0
    files: set[str] = field(default_factory=set)
    sending: threading.Lock = field(default_factory=threading.Lock)


class _Unsendable(Exception):
    """A problem is no longer here as it was, which is not the worker's fault."""


async def _result_of(task: Any) -> Any:
    return await task


class DaskPool(Executor):
    """It places tasks itself, since only it knows which workers were accepted and which files each one has."""

    def __init__(
        self, cluster: Cluster, contract: Contract, pack: Callable[[int], Packed], say: Callable[[str], None]
    ) -> None:
        logging.getLogger("distributed").setLevel(logging.CRITICAL)
        self._cluster, self._contract, self._packer, self._say = cluster, contract, pack, say
        self._parcel = cache(lambda problem: self._pack(problem)[0])
        self._queue: deque[Waiting] = deque()
        self._members: dict[str, _Member] = {}
        self._taking, self._submitted, self._closed = threading.Lock(), threading.Event(), threading.Event()
        self._client: Any = None
        self._reachable = True
        self._count_cores()
        self._keeper = threading.Thread(target=self._keep_members, daemon=True)
        self._keeper.start()
        threading.Thread(target=self._renew_leases, daemon=True).start()

    def _pack(self, problem: int) -> Packed:
        try:
            return self._packer(problem)
        except SlicewiseError as error:
            raise _Unsendable from error

    def _count_cores(self) -> None:
        self.cores = sum(m.cores for m in list(self._members.values()) if m.slowness and not m.refusal)
        self.room = 2 * _BATCH_RUNS * max(self.cores, 1)

    def workers(self) -> list[dict[str, Any]]:
        shown = ("name", "cores", "slowness", "refusal", "runs")
        return [{key: getattr(member, key) for key in shown} for member in list(self._members.values())]

    def submit(self, trial: Trial) -> Future[TrialResult]:
        future: Future[TrialResult] = Future()
        self._queue.append((trial, future))
        self._submitted.set()
        return future

    def _present(self) -> dict[str, Any]:
        try:
            self._client, self._reachable = self._client or self._cluster.client(), True
            return self._client.sync(self._client.scheduler.identity, n_workers=-1, callback_timeout=30)["workers"]
        except Exception as error:  # Dask has many ways to say that the scheduler has gone
            if self._reachable:
                self._say(f"Waiting for the scheduler: {error}")
            if self._client:
                with suppress(Exception):
                    self._client.close(timeout=2)
            self._client, self._reachable = None, False
            return {}

    def _keep_members(self) -> None:
        alone = False
        while not self._closed.is_set():
            present = self._present()
            for address in self._members.keys() - present.keys():
                self._members[address].gone = True
                self._say(f"Worker {self._members.pop(address).name} has left; its runs are queued again.")
            for address in present.keys() - self._members.keys():
                member = _Member(address, str(present[address]["name"]), present[address]["nthreads"], self._client)
                self._members[address] = member
                threading.Thread(target=self._welcome, args=(member,), daemon=True).start()
            self._count_cores()
            was_alone, alone = alone, all(member.refusal for member in self._members.values())
            if alone and not was_alone and self._client:
                self._say(f"Waiting for workers: slicewise worker {self._cluster.address}")
            self._closed.wait(_POLL_SECONDS)

    def _tell_all(self, method: str) -> None:
        """At once, past the tasks that occupy the workers' threads."""
        with suppress(Exception):
            message = partial(self._client.run, between_tasks, method, self._contract, on_error="ignore")
            self._client.sync(message, callback_timeout=_RENEWAL_SECONDS)

    def _renew_leases(self) -> None:
        while not self._closed.wait(_RENEWAL_SECONDS):
            self._tell_all("renew")

    def _call(self, member: _Member, method: str, *arguments: Any) -> Any:
        # Inside a partial, the arguments are not searched for futures.
        work = partial(on_worker, method, *arguments)
        task = member.client.submit(work, key=f"{method}-{uuid.uuid4().hex}", workers=[member.address])
        # Dask's own timeout would cancel a transfer that it shares among all waiting calls.
        outcome = asyncio.run_coroutine_threadsafe(_result_of(task), member.client.loop.asyncio_loop)
        while not (member.gone or self._closed.is_set()):
            if wait([outcome], timeout=1).done:
                return outcome.result()
        task.release()
        raise UnavailableError("it has left")

    def _refuse(self, member: _Member, error: BaseException) -> None:
        if not (member.gone or member.refusal or self._closed.is_set()):
            member.refusal = str(error) or type(error).__name__
            self._say(f"Worker {member.name} is refused: {member.refusal}")

    def _welcome(self, member: _Member) -> None:
        try:
            member.slowness = self._call(member, "accept", self._contract)
        except Exception as error:
            return self._refuse(member, error)
        self._say(f"Worker {member.name} joins with {member.cores} cores, at a slowness of {member.slowness:.2f}.")
        self._count_cores()
        for _ in range(member.cores):
            threading.Thread(target=self._feed, args=(member,), daemon=True).start()
        return None

    def _take(self, member: _Member) -> list[Waiting]:
        """About a core's share, so that the last runs of a round are spread out."""
        with self._taking:  # idle cores wait here, and only the first watches the queue
            if member.gone or self._closed.is_set():
                return []
            if not self._queue:
                self._submitted.clear()
                if not self._queue and self._submitted.wait(_POLL_SECONDS):
                    time.sleep(_GATHERING_SECONDS)  # trials come one by one
            batch, seconds, share = list[Waiting](), 0.0, len(self._queue) / max(self.cores, 1)
            while self._queue and len(batch) < _BATCH_RUNS:
                batch.append(self._queue.popleft())
                seconds += batch[-1][0].limit
                if seconds >= (_MOST_SECONDS if len(batch) < share else _LEAST_SECONDS):
                    break
            return batch

    def _send_files(self, member: _Member, problems: set[int]) -> None:
        with member.sending:
            owners = {name: p for p in problems for name in self._parcel(p).files if name not in member.files}
            if owners and (missing := self._call(member, "missing", list(owners))):
                packs = {problem: self._pack(problem)[1] for problem in {owners[name] for name in missing}}
                self._call(member, "receive", {name: packs[owners[name]][name] for name in missing})
            member.files.update(owners)

    def _run(self, member: _Member, batch: list[Waiting]) -> None:
        self._send_files(member, {trial.problem for trial, _ in batch})
        results = self._call(member, "run", self._contract, [(t, self._parcel(t.problem)) for t, _ in batch])
        member.runs, member.failures = member.runs + len(batch), 0
        for (trial, future), result in zip(batch, results, strict=True):
            future.set_result(replace(result, trial=replace(trial, limit=result.trial.limit)))

    def _feed(self, member: _Member) -> None:
        while not (member.gone or member.refusal or self._closed.is_set()):
            if not (batch := self._take(member)):
                continue
            try:
                self._run(member, batch)
            except _Unsendable as error:
                batch[0][1].set_exception(error.__cause__)
            except Exception as error:
                self._queue.extendleft(batch[::-1])
                self._submitted.set()
                member.failures += 1
                self._closed.wait(2 * _POLL_SECONDS)  # long enough to see whether it has left
                if member.failures >= _FAILURES * member.cores:
                    self._refuse(member, error)

    def close(self) -> None:
        self._closed.set()
        self._keeper.join(10)
        if self._client:
            self._tell_all("release")
            with suppress(Exception):
                self._client.close(timeout=2)
