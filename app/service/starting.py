"""Making a campaign for a client, in a process of its own."""

import multiprocessing
import tempfile
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from app.parallel import follow_parent
from app.settings import Settings
from app.splitting import Selection
from app.store.creation import check_name, create
from app.store.database import Database
from app.store.orders import Wanted
from app.watch import Watcher
from optimizer.errors import InputError
from optimizer.trainers import TRAINERS, Method


def _prepare(
    url: str | None, name: str | None, settings: Settings, selection: Selection, given: Sequence[str], reuse: bool
) -> str:
    from app.drafts import live_draft

    database = Database(url)
    with tempfile.TemporaryDirectory(prefix="slicewise-") as folder:
        (listing := Path(folder, "strategies")).write_text("\n".join(given), errors="replace")
        try:
            draft = live_draft(database, settings, selection, [listing] if given else [], (), Watcher(), reuse)
        except InputError as error:
            raise InputError(str(error).replace(f"{folder}/", "")) from error
    return create(database, name, draft, Wanted.TRAINING).name


def start_campaign(
    database: Database,
    name: str | None,
    settings: Settings,
    selection: Selection,
    strategies: Sequence[str],
    reuse: bool,
) -> str:
    """Returns its name once it is stored. A driver then takes it up."""
    if settings.method.partition(",")[0].strip() not in TRAINERS:  # a client may not name a module
        raise InputError(f"method: choose {', '.join(TRAINERS)}")
    Method.parse(settings.method).check()
    check_name(database, name)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), follow_parent) as process:
        return process.submit(_prepare, database.url, name, settings, selection, strategies, reuse).result()
