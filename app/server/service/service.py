"""What a server does, apart from HTTP."""

import os
from collections.abc import Sequence

from slicewise.app.server.service.drivers import Drivers
from slicewise.app.server.service.schedule_cache import ScheduleCache
from slicewise.app.server.service.uploads import Uploads
from slicewise.app.store.database import Database
from slicewise.app.training.driver import Resources
from slicewise.prover_runner.provers.registry import load_prover


class Service:
    def __init__(self, database: Database, provers: Sequence[str], resources: Resources, upload_bytes: int) -> None:
        self.database, self.resources = database, resources
        # Clients know a prover by its name, and never by a path.
        self.provers = {load_prover(p).name: os.path.abspath(p) if p.lower().endswith(".toml") else p for p in provers}
        self.uploads = Uploads(database.files / "problems", upload_bytes)
        self.drivers, self.shelf = Drivers(database, resources), ScheduleCache(database)

    def start(self) -> None:
        self.drivers.start()
        self.shelf.start()

    def stop(self) -> None:
        self.drivers.stop()
        self.shelf.stop()
