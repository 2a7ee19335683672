"""The server's state and background work, apart from HTTP."""

import os
from collections.abc import Sequence

from slicewise.app.server.service.drivers import Drivers
from slicewise.app.server.service.schedule_cache import ScheduleCache
from slicewise.app.server.service.uploads import Uploads
from slicewise.app.store.database import Database
from slicewise.app.training.resources import Resources
from slicewise.prover_runner.provers.registry import is_described, load_prover


class Service:
    """The parts that the routes share. `provers` are those on offer, as `--prover` takes them."""

    def __init__(self, database: Database, provers: Sequence[str], resources: Resources, upload_bytes: int) -> None:
        self.database, self.resources = database, resources
        # Clients know a prover by its name, and never by a path.
        self.provers = {load_prover(p).name: os.path.abspath(p) if is_described(p) else p for p in provers}
        self.uploads = Uploads(database.files / "problems", upload_bytes)
        self.drivers, self.cache = Drivers(database, resources), ScheduleCache(database)

    def start(self) -> None:
        self.drivers.start()
        self.cache.builder.start()

    def stop(self) -> None:
        self.drivers.stop()
        self.cache.builder.stop()
