"""What a driver tells other processes while it trains, and how it hears of a pause."""

import time

from slicewise.app.store.campaigns import Campaign
from slicewise.app.store.orders import Wanted
from slicewise.app.system.progress import Watcher
from slicewise.optimizer.errors import PausedError
from slicewise.prover_runner.execution.executors import Executor

_SECONDS = 1.0
_MOST_POINTS = 200
_RATE_BEATS = 5


def _obey_pause(campaign: Campaign) -> None:
    if campaign.current("wanted") == Wanted.PAUSE:
        raise PausedError(f"campaign {campaign.name} was paused; `slicewise resume` continues it")


class Heartbeat:
    def __init__(self, campaign: Campaign) -> None:
        self._campaign, self._beats = campaign, list[tuple[float, int, float]]()
        self._estimates: list[list[float]] = (campaign.current("progress") or {}).get("estimates", [])

    def beat(self, runs: int, spent: float, coverage: float | None, executor: Executor) -> None:
        if coverage and (not self._estimates or self._estimates[-1][1] != coverage):
            self._estimates = [*self._estimates[:: 1 + (len(self._estimates) >= _MOST_POINTS)], [spent, coverage]]
        now = time.monotonic()
        if self._beats and now - self._beats[-1][0] < _SECONDS:
            return
        self._beats = [*self._beats[-_RATE_BEATS:], (now, runs, spent)]
        then, runs_then, spent_then = self._beats[0]
        progress = {
            "estimates": self._estimates,
            "runs_per_second": (runs - runs_then) / max(now - then, _SECONDS),
            "busy_cores": (spent - spent_then) / max(now - then, _SECONDS),
            "cores": executor.cores,
            "workers": executor.workers(),
        }
        self._campaign.change(progress=progress)
        _obey_pause(self._campaign)


class PausingWatcher(Watcher):
    """Lets a pause also stop the stages before and after training."""

    def __init__(self, campaign: Campaign, inner: Watcher) -> None:
        self._campaign, self._inner, self._looked = campaign, inner, time.monotonic()

    def say(self, message: str) -> None:
        self._inner.say(message)

    def begin(self, stage: str, total: float) -> None:
        self._inner.begin(stage, total)

    def update(self, done: float, detail: str = "") -> None:
        self._inner.update(done, detail)
        if time.monotonic() - self._looked > _SECONDS:
            self._looked = time.monotonic()
            _obey_pause(self._campaign)
