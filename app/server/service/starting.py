"""Making a campaign for a client, in a process of its own."""

import multiprocessing
import tempfile
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from slicewise.app.campaign.split import ProblemSelection
from slicewise.app.store.creation import check_name, create
from slicewise.app.store.database import Database
from slicewise.app.store.orders import Wanted
from slicewise.app.store.settings import Settings
from slicewise.app.system.parallel import follow_parent
from slicewise.app.system.progress import Watcher
from slicewise.optimizer.errors import InputError
from slicewise.optimizer.trainers.registry import TRAINERS, Method


def _prepare(
    url: str | None,
    name: str | None,
    settings: Settings,
    selection: ProblemSelection,
    given: Sequence[str],
    reuse: bool,
) -> str:
    from slicewise.app.campaign.create import live_draft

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
    selection: ProblemSelection,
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
