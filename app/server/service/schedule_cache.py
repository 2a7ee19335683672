"""Stored schedules, kept in memory. While a campaign trains, they are served as they are and rebuilt behind."""

import math
import time
from collections.abc import Callable
from concurrent.futures import Future
from functools import lru_cache
from typing import Any, NamedTuple

from slicewise.app.schedules.cache import BuiltSchedule, awaits_controls, stored_spec
from slicewise.app.schedules.per_problem import Chooser, Features, can_choose, selector_kind, selector_spec
from slicewise.app.server.service.builder import Builder, BuildRequest
from slicewise.app.server.service.insights import INSIGHTS
from slicewise.app.store.campaigns import Campaign, count_all_runs
from slicewise.app.store.database import Database
from slicewise.optimizer.errors import NoScheduleError, UnavailableError
from slicewise.optimizer.values import ScheduleSpec

_NEAR = 2.0  # a schedule for a budget within this factor may stand in
_REST_SECONDS = 3.0  # between rebuilds of one thing
_KINDS: dict[str, Callable[[ScheduleSpec], str]] = {
    "static": lambda spec: spec.kind,
    "selector": lambda spec: selector_kind(spec.cores),
    "insights": lambda _: INSIGHTS,
}


class Served(NamedTuple):
    value: Any
    runs: int  # that it rests on
    provisional: bool  # a newer or better fitting one is on its way


class Pending(Exception):
    """The caller is to wait for the build, and then ask again with `built` set."""

    def __init__(self, build: Future[None]) -> None:
        self.build = build


class ScheduleCache:
    def __init__(self, database: Database) -> None:
        self._database, self._builder = database, Builder(database.url)
        self.start, self.stop = self._builder.start, self._builder.stop
        self._load = lru_cache(maxsize=256)(self._read)
        self._load_selector = lru_cache(maxsize=16)(self._read)
        self._ordered: dict[BuildRequest, float] = {}

    def _read(self, job: BuildRequest, runs: int, faults: int) -> tuple[Any, int]:
        """`runs` and `faults` are for the cache, as either may have replaced what is stored."""
        campaign = Campaign.named(self._database, job.name)
        row = campaign.stored_schedule(job.spec.budget, _KINDS[job.product](job.spec), even_stale=True)
        if row is None:
            raise NoScheduleError(f"campaign {job.name} has changed; ask again")
        if job.product == "selector":
            return Chooser.of(row.document, row.arrays), row.runs
        return BuiltSchedule.of(row.document) if job.product == "static" else row.document, row.runs

    def _refresh(self, job: BuildRequest) -> None:
        now = time.monotonic()
        if now - self._ordered.get(job, -math.inf) > _REST_SECONDS:
            self._ordered = {key: at for key, at in list(self._ordered.items()) if now - at <= _REST_SECONDS} | {
                job: now
            }
            self._builder.order(job, urgent=False)

    def _serve(self, campaign: Campaign, product: Any, spec: ScheduleSpec, wait: bool, built: bool) -> Served:
        job, load = (
            BuildRequest(campaign.name, campaign.created, product, spec),
            self._load_selector if product == "selector" else self._load,
        )
        faults, versions = campaign.fault_count(), campaign.stored_versions(_KINDS[product](spec))
        fresh = versions.get(spec.budget) == (
            count_all_runs(self._database) if product == "insights" else campaign.run_count()
        )
        if fresh or (built and spec.budget in versions):
            return Served(*load(job, versions[spec.budget], faults), provisional=not fresh)
        if built:
            raise NoScheduleError(f"the prover of campaign {campaign.name} has changed, so nothing can be checked")
        nearest = min(versions, key=lambda budget: abs(math.log(budget / spec.budget)), default=math.inf)
        hurried = self._builder.busy or not campaign.finished or product == "insights"
        if not wait and hurried and 1 / _NEAR <= nearest / spec.budget <= _NEAR:
            self._refresh(job)
            stand_in = job._replace(spec=ScheduleSpec(nearest, spec.cores, spec.objective))
            return Served(*load(stand_in, versions[nearest], faults), provisional=True)
        if not (build := self._builder.order(job, urgent=True)):
            raise UnavailableError("too many schedules are being built; ask again later")
        raise Pending(build)

    def static(self, campaign: Campaign, spec: ScheduleSpec, wait: bool, built: bool) -> Served:
        job = BuildRequest(campaign.name, campaign.created, "static", stored_spec(campaign, spec))
        served = self._serve(campaign, "static", job.spec, wait, built)
        if awaits_controls(campaign, served.value):
            if not built and (build := self._builder.order(job, urgent=True)):
                raise Pending(build)
            self._load.cache_clear()
            served = self._serve(campaign, "static", job.spec, wait, built)
        return served._replace(value=served.value.scaled(spec.budget, campaign.setup.grid, spec.slowness))

    def own(self, campaign: Campaign, features: Features, spec: ScheduleSpec, wait: bool, built: bool) -> Served | None:
        """None where the static schedule is the one to use."""
        if not can_choose(campaign, features, spec):
            return None
        served = self._serve(campaign, "selector", selector_spec(campaign, spec), wait, built)
        return served._replace(value=served.value.deliver(campaign, features, spec)) if served.value else None

    def insights(self, campaign: Campaign, built: bool) -> Served:
        return self._serve(campaign, "insights", ScheduleSpec(campaign.settings.budget), False, built)
