"""How a campaign's driver publishes its progress in the store, and notices a request to pause."""

import time

from slicewise.app.store.campaigns import Campaign
from slicewise.app.store.orders import Wanted
from slicewise.app.system.progress import Watcher
from slicewise.optimizer.errors import PausedError
from slicewise.prover_runner.execution.executors import Executor

_SECONDS = 1.0  # between two looks at the store
_RATE_BEATS = 5  # rates are averaged over this many beats


def _obey_pause(campaign: Campaign) -> None:
    if campaign.current("wanted") == Wanted.PAUSE:
        raise PausedError(f"campaign {campaign.name} was paused; `slicewise resume` continues it")


class Heartbeat:
    def __init__(self, campaign: Campaign) -> None:
        self._campaign = campaign
        self._beats: list[tuple[float, int, float]] = []  # the time, the runs and the prover seconds

    def beat(self, runs: int, spent: float, executor: Executor) -> None:
        now = time.monotonic()
        if self._beats and now - self._beats[-1][0] < _SECONDS:
            return
        self._beats = [*self._beats[-_RATE_BEATS:], (now, runs, spent)]
        then, runs_then, spent_then = self._beats[0]
        progress = {
            "runs_per_second": (runs - runs_then) / max(now - then, _SECONDS),
            "busy_cores": (spent - spent_then) / max(now - then, _SECONDS),
            "cores": executor.cores,
            "workers": executor.workers(),
        }
        self._campaign.change(progress=progress)
        _obey_pause(self._campaign)


class PausingWatcher(Watcher):
    """Passes reports on, and checks for a pause meanwhile, so that one also stops the stages around the training."""

    def __init__(self, campaign: Campaign, inner: Watcher) -> None:
        self._campaign = campaign
        self._inner = inner
        self._looked = time.monotonic()

    def say(self, message: str) -> None:
        self._inner.say(message)

    def begin(self, stage: str, total: float) -> None:
        self._inner.begin(stage, total)

    def update(self, done: float, detail: str = "") -> None:
        self._inner.update(done, detail)
        if time.monotonic() - self._looked > _SECONDS:
            self._looked = time.monotonic()
            _obey_pause(self._campaign)
