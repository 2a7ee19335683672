"""Prometheus metrics."""

import time
from collections.abc import Iterator

from prometheus_client import CollectorRegistry, Histogram
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from slicewise.app.campaign.report import state_of
from slicewise.app.store.campaigns import Campaign
from slicewise.app.store.database import Database


class _Campaigns(Collector):
    def __init__(self, database: Database) -> None:
        self._database = database

    def collect(self) -> Iterator[Metric]:
        runs = CounterMetricFamily("slicewise_runs", "Stored runs.", labels=["campaign", "status"])
        seconds = CounterMetricFamily("slicewise_prover_seconds", "Prover time spent.", labels=["campaign"])
        states = GaugeMetricFamily("slicewise_campaign_state", "1 for the present state.", labels=["campaign", "state"])
        for campaign in Campaign.all(self._database):
            totals = campaign.totals()
            for status, count in totals.statuses.items():
                runs.add_metric([campaign.name, status], count)
            seconds.add_metric([campaign.name], totals.prover_seconds)
            states.add_metric([campaign.name, state_of(campaign)], 1)
        yield from (runs, seconds, states)


def registry_for(database: Database) -> CollectorRegistry:
    registry = CollectorRegistry()
    registry.register(_Campaigns(database))
    return registry


class Timing:
    """ASGI middleware that records each operation's time until its response starts."""

    def __init__(self, app: ASGIApp, registry: CollectorRegistry) -> None:
        self._app = app
        self._seconds = Histogram(
            "slicewise_request_seconds", "Time to answer.", ["operation", "status"], registry=registry
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started = time.monotonic()

        async def timed(message: Message) -> None:
            if message["type"] == "http.response.start":
                operation = getattr(scope.get("route"), "name", "other")
                self._seconds.labels(operation, message["status"]).observe(time.monotonic() - started)
            await send(message)

        await self._app(scope, receive, timed)
