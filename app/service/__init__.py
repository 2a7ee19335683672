"""What a server does, apart from HTTP."""

import os
from collections.abc import Sequence

from app.service.drivers import Drivers
from app.service.shelf import Shelf
from app.service.uploads import Uploads
from app.store.database import Database
from app.training import Resources
from prover_runner.provers import load_prover


class Service:
    def __init__(self, database: Database, provers: Sequence[str], resources: Resources, upload_bytes: int) -> None:
        self.database, self.resources = database, resources
        # Clients know a prover by its name, and never by a path.
        self.provers = {load_prover(p).name: os.path.abspath(p) if p.lower().endswith(".toml") else p for p in provers}
        self.uploads = Uploads(database.files / "problems", upload_bytes)
        self.drivers, self.shelf = Drivers(database, resources), Shelf(database)

    def start(self) -> None:
        self.drivers.start()
        self.shelf.start()

    def stop(self) -> None:
        self.drivers.stop()
        self.shelf.stop()
