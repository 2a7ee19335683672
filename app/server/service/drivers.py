"""The processes that train a server's campaigns."""

import logging
import multiprocessing
import threading
from contextlib import suppress
from multiprocessing.process import BaseProcess

from slicewise.app import deferred
from slicewise.app.store.campaigns import Campaign, storable
from slicewise.app.store.database import Database
from slicewise.app.store.orders import Wanted, waiting
from slicewise.app.system.parallel import follow_parent
from slicewise.app.system.progress import Watcher
from slicewise.app.training.resources import Resources
from slicewise.optimizer.errors import BusyError, NotFoundError, PausedError, SlicewiseError, UnavailableError

_AT_ONCE_ON_A_CLUSTER = 4  # on this machine's own cores, campaigns take turns
_POLL_SECONDS, _MOST_CRASHES = 1.0, 3
_log = logging.getLogger("slicewise")


class _LogWatcher(Watcher):
    def __init__(self, name: str) -> None:
        self._name = name

    def say(self, message: str) -> None:
        _log.warning("%s: %s", self._name, message)


def _train(url: str | None, name: str, resources: Resources) -> None:

    follow_parent()
    with suppress(BusyError, NotFoundError, PausedError, UnavailableError):
        campaign = Campaign.named(Database(url), name)
        try:
            if campaign.wanted == Wanted.TRAINING:
                deferred.drive(campaign, resources, _LogWatcher(name))
        except (BusyError, NotFoundError, PausedError, UnavailableError):
            raise
        except (SlicewiseError, OSError) as error:
            campaign.change(error=storable(str(error)))


class Drivers:
    """Starts a training process for each queued campaign. The queue is in the store, so it survives a restart."""

    def __init__(self, database: Database, resources: Resources) -> None:
        self._database, self._resources = database, resources
        self._processes: dict[int, BaseProcess] = {}
        self._crashes: dict[int, int] = {}
        self._wake, self._stopped = threading.Event(), False
        self._thread = threading.Thread(target=self._keep, daemon=True)

    def start(self) -> None:
        self._thread.start()

    def wake(self) -> None:
        self._wake.set()

    def stop(self) -> None:
        self._stopped = True
        self.wake()
        self._thread.join(10)
        for process in self._processes.values():
            process.kill()
            process.join()

    def _keep(self) -> None:
        while not self._stopped:
            try:
                self._look()
            except UnavailableError:
                pass
            except Exception:  # this thread must outlive a full disk or a failed fork
                _log.exception("Campaigns cannot be started")
            self._wake.wait(_POLL_SECONDS)
            self._wake.clear()

    def _look(self) -> None:
        for number, process in list(self._processes.items()):
            if process.exitcode is not None:
                self._crashes[number] = self._crashes.get(number, 0) + 1 if process.exitcode else 0
                del self._processes[number]
        for campaign in waiting(self._database):
            if self._crashes.get(campaign.id, 0) >= _MOST_CRASHES:
                campaign.change(error="its process crashed several times; see the server's log")
                del self._crashes[campaign.id]
                continue
            room = (_AT_ONCE_ON_A_CLUSTER if self._resources.cluster else 1) - len(self._processes)
            if room and campaign.id not in self._processes and not self._database.is_driven(campaign.id):
                arguments = self._database.url, campaign.name, self._resources
                process = multiprocessing.get_context("spawn").Process(target=_train, args=arguments)
                process.start()
                self._processes[campaign.id] = process
