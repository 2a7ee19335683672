"""Stored schedules, kept in memory. While a campaign trains, stale ones are served while new ones are built."""

import math
import time
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

from slicewise.app.schedules.per_problem import Features, PerProblem, can_choose
from slicewise.app.schedules.stored import (
    BuiltSchedule,
    awaits_controls,
    grid_of,
    selector_kind,
    selector_spec,
    static_kind,
    static_spec,
)
from slicewise.app.server.service.builder import Builder, BuildRequest
from slicewise.app.server.service.insights import INSIGHTS
from slicewise.app.store.cache import RANKER, cached, cached_budgets
from slicewise.app.store.campaigns import RUN_COUNT, Campaign
from slicewise.app.store.checks import count_bans
from slicewise.app.store.database import Database
from slicewise.optimizer.errors import NoScheduleError, UnavailableError
from slicewise.optimizer.values import ScheduleSpec
from slicewise.prover_runner.problems.axioms.cutter import Cutter

_NEAR = 2.0  # a schedule for a budget within this factor may stand in
_REST_SECONDS = 3.0  # between two rebuilds of the same entry
_KINDS: dict[str, Callable[[ScheduleSpec], str]] = {
    "static": static_kind,
    "selector": selector_kind,
    "insights": lambda _: INSIGHTS,
    "ranker": lambda _: RANKER,
}


class CachedEntry(NamedTuple):
    """An entry of the cache, as a client gets it."""

    value: Any
    runs: int  # how many it was built from
    provisional: bool  # it is from fewer runs or for a nearby budget, and the right one is being built


class Pending(Exception):
    """Raised when there is nothing to serve yet. The caller waits for `build`, and asks again with `built` set."""

    def __init__(self, build: Future[None]) -> None:
        self.build = build


class ScheduleCache:
    """Serves the store's cache from memory, and orders what is missing or stale from a `Builder`.

    With `wait`, a method raises `Pending` rather than serve a provisional entry.
    """

    def __init__(self, database: Database) -> None:
        self._database = database
        self.builder = Builder(database.url)
        self._load = lru_cache(maxsize=256)(self._read)
        self._load_selector = lru_cache(maxsize=16)(self._read)  # these are much larger
        self._ordered: dict[BuildRequest, float] = {}  # when each recent rebuild was ordered

    def _read(self, request: BuildRequest, runs: int, bans: int) -> tuple[Any, int]:
        """`runs` and `bans` only make part of the memory key, since a change in either may replace the entry."""
        campaign = Campaign.named(self._database, request.name)
        row = cached(campaign, _KINDS[request.product](request.spec), request.spec.budget, even_stale=True)
        if row is None:
            raise NoScheduleError(f"campaign {request.name} has changed; ask again")
        if request.product == "ranker":
            return Cutter(row.arrays), row.runs
        if request.product == "selector":
            return PerProblem.of(row.document, request.spec.budget, row.arrays), row.runs
        return BuiltSchedule.of(row.document) if request.product == "static" else row.document, row.runs

    def _rebuild_later(self, request: BuildRequest) -> None:
        now = time.monotonic()
        recent = {key: at for key, at in list(self._ordered.items()) if now - at <= _REST_SECONDS}
        if request not in recent:
            self._ordered = recent | {request: now}
            self.builder.order(request, urgent=False)

    def _serve(self, campaign: Campaign, product: Any, spec: ScheduleSpec, wait: bool, built: bool) -> CachedEntry:
        request = BuildRequest(campaign.name, campaign.created, product, spec)
        load = self._load_selector if product in ("selector", "ranker") else self._load
        bans = count_bans(campaign)
        stored = cached_budgets(campaign, _KINDS[product](spec))
        runs = self._database.scalar(RUN_COUNT) if product == "insights" else campaign.run_count()
        if spec.budget in stored and (built or stored[spec.budget] == runs):
            return CachedEntry(*load(request, stored[spec.budget], bans), provisional=stored[spec.budget] != runs)
        if built:
            raise NoScheduleError(f"the prover of campaign {campaign.name} has changed, so nothing can be checked")
        nearest = min(stored, key=lambda budget: abs(math.log(budget / spec.budget)), default=math.inf)
        hurried = self.builder.busy or not campaign.finished or product == "insights"
        if not wait and hurried and 1 / _NEAR <= nearest / spec.budget <= _NEAR:
            self._rebuild_later(request)
            stand_in = request._replace(spec=replace(spec, budget=nearest))
            return CachedEntry(*load(stand_in, stored[nearest], bans), provisional=True)
        if not (build := self.builder.order(request, urgent=True)):
            raise UnavailableError("too many schedules are being built; ask again later")
        raise Pending(build)

    def static(self, campaign: Campaign, spec: ScheduleSpec, wait: bool, built: bool) -> CachedEntry:
        """Serves the schedule for all problems."""
        request = BuildRequest(campaign.name, campaign.created, "static", static_spec(campaign, spec))
        served = self._serve(campaign, "static", request.spec, wait, built)
        if awaits_controls(campaign, served.value):
            if not built and (build := self.builder.order(request, urgent=True)):
                raise Pending(build)
            self._load.cache_clear()
            served = self._serve(campaign, "static", request.spec, wait, built)
        return served._replace(value=served.value.scaled(spec.budget, grid_of(campaign, spec), spec.slowness))

    def own(
        self, campaign: Campaign, features: Features, spec: ScheduleSpec, wait: bool, built: bool
    ) -> CachedEntry | None:
        """Serves the schedule for a problem with these features. Returns None where the static one is to be used."""
        if not can_choose(campaign, features, spec):
            return None
        served = self._serve(campaign, "selector", selector_spec(campaign, spec), wait, built)
        return served._replace(value=served.value.whole(campaign, features, spec)) if served.value else None

    def cutter(self, campaign: Campaign, built: bool) -> Cutter:
        """Serves the ranker of axioms. Training renews it as proofs arrive, so one from fewer runs will do."""
        return self._serve(
            campaign, "ranker", ScheduleSpec(0), True, built or 0 in cached_budgets(campaign, RANKER)
        ).value

    def insights(self, campaign: Campaign, built: bool) -> CachedEntry:
        """Serves the data of the dashboard's charts."""
        return self._serve(campaign, "insights", ScheduleSpec(campaign.settings.budget), False, built)
