"""Stored schedules, kept in memory. While a campaign trains, they are served as they are and rebuilt behind."""

import math
import time
from collections.abc import Callable
from concurrent.futures import Future
from functools import lru_cache
from typing import Any, NamedTuple

from app.choosing import Chooser, Features, can_choose, selector_aim, selector_kind
from app.delivery import Delivery, awaits_controls, built_aim
from app.insights import INSIGHTS
from app.service.builder import Builder, Job
from app.store.campaigns import Campaign, count_all_runs
from app.store.database import Database
from optimizer.errors import NoScheduleError, UnavailableError
from optimizer.values import Aim

_NEAR = 2.0  # a schedule for a budget within this factor may stand in
_REST_SECONDS = 3.0  # between rebuilds of one thing
_KINDS: dict[str, Callable[[Aim], str]] = {
    "static": lambda aim: aim.kind,
    "selector": lambda aim: selector_kind(aim.cores),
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


class Shelf:
    def __init__(self, database: Database) -> None:
        self._database, self._builder = database, Builder(database.url)
        self.start, self.stop = self._builder.start, self._builder.stop
        self._load = lru_cache(maxsize=256)(self._read)
        self._load_selector = lru_cache(maxsize=16)(self._read)
        self._ordered: dict[Job, float] = {}

    def _read(self, job: Job, runs: int, faults: int) -> tuple[Any, int]:
        """`runs` and `faults` are for the cache, as either may have replaced what is stored."""
        campaign = Campaign.named(self._database, job.name)
        row = campaign.stored_schedule(job.aim.budget, _KINDS[job.product](job.aim), even_stale=True)
        if row is None:
            raise NoScheduleError(f"campaign {job.name} has changed; ask again")
        if job.product == "selector":
            return Chooser.of(row.document, row.arrays), row.runs
        return Delivery.of(row.document) if job.product == "static" else row.document, row.runs

    def _refresh(self, job: Job) -> None:
        now = time.monotonic()
        if now - self._ordered.get(job, -math.inf) > _REST_SECONDS:
            self._ordered = {key: at for key, at in list(self._ordered.items()) if now - at <= _REST_SECONDS} | {
                job: now
            }
            self._builder.order(job, urgent=False)

    def _serve(self, campaign: Campaign, product: Any, aim: Aim, wait: bool, built: bool) -> Served:
        job, load = (
            Job(campaign.name, campaign.created, product, aim),
            self._load_selector if product == "selector" else self._load,
        )
        faults, versions = campaign.fault_count(), campaign.stored_versions(_KINDS[product](aim))
        fresh = versions.get(aim.budget) == (
            count_all_runs(self._database) if product == "insights" else campaign.run_count()
        )
        if fresh or (built and aim.budget in versions):
            return Served(*load(job, versions[aim.budget], faults), provisional=not fresh)
        if built:
            raise NoScheduleError(f"the prover of campaign {campaign.name} has changed, so nothing can be checked")
        nearest = min(versions, key=lambda budget: abs(math.log(budget / aim.budget)), default=math.inf)
        hurried = self._builder.busy or not campaign.finished or product == "insights"
        if not wait and hurried and 1 / _NEAR <= nearest / aim.budget <= _NEAR:
            self._refresh(job)
            stand_in = job._replace(aim=Aim(nearest, aim.cores, aim.objective))
            return Served(*load(stand_in, versions[nearest], faults), provisional=True)
        if not (build := self._builder.order(job, urgent=True)):
            raise UnavailableError("too many schedules are being built; ask again later")
        raise Pending(build)

    def static(self, campaign: Campaign, aim: Aim, wait: bool, built: bool) -> Served:
        job = Job(campaign.name, campaign.created, "static", built_aim(campaign, aim))
        served = self._serve(campaign, "static", job.aim, wait, built)
        if awaits_controls(campaign, served.value):
            if not built and (build := self._builder.order(job, urgent=True)):
                raise Pending(build)
            self._load.cache_clear()
            served = self._serve(campaign, "static", job.aim, wait, built)
        return served._replace(value=served.value.scaled(aim.budget, campaign.setup.grid, aim.slowness))

    def own(self, campaign: Campaign, features: Features, aim: Aim, wait: bool, built: bool) -> Served | None:
        """None where the static schedule is the one to use."""
        if not can_choose(campaign, features, aim):
            return None
        served = self._serve(campaign, "selector", selector_aim(campaign, aim), wait, built)
        return served._replace(value=served.value.deliver(campaign, features, aim)) if served.value else None

    def insights(self, campaign: Campaign, built: bool) -> Served:
        return self._serve(campaign, "insights", Aim(campaign.settings.budget), False, built)
