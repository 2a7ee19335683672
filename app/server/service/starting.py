"""Making a campaign for a client, in a process of its own."""

import multiprocessing
import tempfile
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path

from slicewise.app import deferred
from slicewise.app.campaign.inputs import LiveInputs
from slicewise.app.store.creation import check_name, create
from slicewise.app.store.database import Database
from slicewise.app.store.orders import Wanted
from slicewise.app.store.settings import Settings
from slicewise.app.system.parallel import follow_parent
from slicewise.app.system.progress import Watcher
from slicewise.optimizer.errors import InputError
from slicewise.optimizer.trainers.registry import TRAINERS, Method


def _store(url: str | None, name: str | None, settings: Settings, inputs: LiveInputs, strategies: Sequence[str]) -> str:
    database = Database(url)
    with tempfile.TemporaryDirectory(prefix="slicewise-") as folder:
        (listing := Path(folder, "strategies")).write_text("\n".join(strategies), errors="replace")
        inputs = replace(inputs, strategy_files=[listing] if strategies else [])
        try:
            draft = deferred.live_draft(database, settings, inputs, Watcher())
        except InputError as error:
            raise InputError(str(error).replace(f"{folder}/", "")) from error
    return create(database, name, draft, Wanted.TRAINING).name


def start_campaign(
    database: Database, name: str | None, settings: Settings, inputs: LiveInputs, strategies: Sequence[str]
) -> str:
    """Stores a campaign that starts from these strategies, queued for a driver, and returns its name."""
    if settings.method.partition(",")[0].strip() not in TRAINERS:  # a client may not name a module
        raise InputError(f"method: choose {', '.join(TRAINERS)}")
    Method.parse(settings.method).check()
    check_name(database, name)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), follow_parent) as process:
        return process.submit(_store, database.url, name, settings, inputs, strategies).result()
