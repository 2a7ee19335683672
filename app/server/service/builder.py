"""The process that fits models for a server, so that fitting does not hold up requests through the GIL."""

import logging
import multiprocessing
import os
import threading
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from functools import cache, lru_cache
from typing import Literal, NamedTuple

from slicewise.app import deferred
from slicewise.app.evidence.runs import Evidence
from slicewise.app.server.service.insights import build_insights
from slicewise.app.store.campaigns import Campaign
from slicewise.app.store.database import Database
from slicewise.app.system.parallel import follow_parent
from slicewise.optimizer.errors import NoScheduleError, NotFoundError, UnavailableError
from slicewise.optimizer.values import ScheduleSpec

_MOST_WAITING = 64
_database = cache(Database)


class BuildRequest(NamedTuple):
    """One thing to build for a campaign, and to put in the store's cache."""

    name: str
    created: float  # tells the campaign from a deleted one of the same name
    product: Literal["static", "selector", "insights", "ranker"]
    spec: ScheduleSpec


def _prepare() -> None:
    follow_parent()
    os.nice(10)  # provers and requests come first


@lru_cache(maxsize=4)
def _evidence(url: str | None, name: str, created: float) -> Evidence:

    return Evidence(Campaign.named(_database(url), name))


def _build(url: str | None, request: BuildRequest) -> None:

    evidence = _evidence(url, request.name, request.created)
    current = Campaign.named(_database(url), request.name)
    evidence.campaign.settings, evidence.campaign.provers = current.settings, current.provers
    evidence.catch_up()
    builds: dict[str, Callable[[Evidence, ScheduleSpec], object]]
    builds = {"static": deferred.build_static, "selector": deferred.build_auto, "insights": build_insights}
    builds["ranker"] = lambda evidence, _: deferred.build_ranker(evidence)
    builds[request.product](evidence, request.spec)


class Builder:
    """Builds one request at a time, in the order of arrival. Urgent ones, for which a client is waiting, go first."""

    def __init__(self, url: str | None) -> None:
        self._url, self._changed, self._stopped = url, threading.Condition(), False
        self._queue: dict[BuildRequest, Future[None]] = {}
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

    def order(self, request: BuildRequest, urgent: bool) -> Future[None] | None:
        """Queues a request, and returns a future that is set when it is stored. Returns None if the queue is full."""
        with self._changed:
            if request not in self._queue and len(self._urgent if urgent else self._queue) >= _MOST_WAITING:
                return None
            self._urgent |= {request} if urgent else set()
            self._changed.notify()
            return self._queue.setdefault(request, Future())

    def _work(self) -> None:
        while not self._stopped:
            with self._changed:
                self._changed.wait_for(lambda: self._queue)
                request = min(self._queue, key=lambda waiting: waiting not in self._urgent)
            error: BaseException | None = None
            try:
                self._pool.submit(_build, self._url, request).result()
            except BrokenExecutor:
                self._pool, error = self._new_pool(), UnavailableError("the process that builds schedules was killed")
            except Exception as raised:
                error = raised
                if not isinstance(raised, NoScheduleError | NotFoundError):  # perhaps no request waits to hear of it
                    logging.getLogger("slicewise").warning(
                        "%s: cannot build its %s: %r", request.name, request.product, raised
                    )
            with self._changed:
                self._urgent.discard(request)
                future = self._queue.pop(request)
            future.set_exception(error) if error else future.set_result(None)
