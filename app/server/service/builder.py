"""The process that fits models for a server, so that no request waits for the interpreter's lock."""

import logging
import multiprocessing
import os
import threading
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Literal, NamedTuple

from slicewise.app.store.campaigns import Campaign
from slicewise.app.store.database import Database
from slicewise.app.system.parallel import follow_parent
from slicewise.optimizer.errors import NoScheduleError, NotFoundError, UnavailableError
from slicewise.optimizer.values import ScheduleSpec

if TYPE_CHECKING:
    from slicewise.app.evidence.runs import Evidence

_MOST_WAITING = 64
_database = cache(Database)


class BuildRequest(NamedTuple):
    name: str
    created: float  # a name may be used again
    product: Literal["static", "selector", "insights"]
    spec: ScheduleSpec


def _prepare() -> None:
    follow_parent()
    os.nice(10)  # provers and requests come first


@lru_cache(maxsize=4)
def _evidence(url: str | None, name: str, created: float) -> "Evidence":
    from slicewise.app.evidence.runs import Evidence

    return Evidence(Campaign.named(_database(url), name))


def _build(url: str | None, job: BuildRequest) -> None:
    from slicewise.app.schedules.build import build_static
    from slicewise.app.schedules.build_per_problem import build_chooser
    from slicewise.app.server.service.insights import build_insights

    evidence = _evidence(url, job.name, job.created)
    evidence.campaign.settings = Campaign.named(_database(url), job.name).settings
    evidence.catch_up()
    builds: dict[str, Callable[[Evidence, ScheduleSpec], object]]
    builds = {"static": build_static, "selector": build_chooser, "insights": build_insights}
    builds[job.product](evidence, job.spec)


class Builder:
    """One job at a time: first those that someone waits for, and each kind in the order of asking."""

    def __init__(self, url: str | None) -> None:
        self._url, self._changed, self._stopped = url, threading.Condition(), False
        self._jobs: dict[BuildRequest, Future[None]] = {}
        self._urgent: set[BuildRequest] = set()
        self._pool = self._new_pool()

    @staticmethod
    def _new_pool() -> ProcessPoolExecutor:
        return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _prepare)

    @property
    def busy(self) -> bool:
        return bool(self._urgent)

    def start(self) -> None:
        threading.Thread(target=self._work, daemon=True).start()

    def stop(self) -> None:
        self._stopped = True
        self._pool.shutdown(wait=False, cancel_futures=True)

    def order(self, job: BuildRequest, urgent: bool) -> Future[None] | None:
        """None if too many are waiting."""
        with self._changed:
            if job not in self._jobs and len(self._urgent if urgent else self._jobs) >= _MOST_WAITING:
                return None
            self._urgent |= {job} if urgent else set()
            self._changed.notify()
            return self._jobs.setdefault(job, Future())

    def _work(self) -> None:
        while not self._stopped:
            with self._changed:
                self._changed.wait_for(lambda: self._jobs)
                job = min(self._jobs, key=lambda waiting: waiting not in self._urgent)
            error: BaseException | None = None
            try:
                self._pool.submit(_build, self._url, job).result()
            except BrokenExecutor:
                self._pool, error = self._new_pool(), UnavailableError("the process that builds schedules was killed")
            except Exception as raised:
                error = raised
                if not isinstance(raised, NoScheduleError | NotFoundError):  # perhaps no request waits to hear of it
                    logging.getLogger("slicewise").warning("%s: cannot build its %s: %r", job.name, job.product, raised)
            with self._changed:
                self._urgent.discard(job)
                future = self._jobs.pop(job)
            future.set_exception(error) if error else future.set_result(None)
