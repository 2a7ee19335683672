"""`slicewise.prove`, which keeps its plans and its supervisor processes from one call to the next."""

import math
import os
import threading
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from slicewise.app.prove.excerpts import loaded_cutter
from slicewise.app.prove.launch import Asked
from slicewise.app.prove.plan import ProofPlan
from slicewise.app.schedules.stored import spec_of
from slicewise.app.store.campaigns import Campaign
from slicewise.app.store.checks import count_bans
from slicewise.app.store.database import Database
from slicewise.optimizer.errors import InputError
from slicewise.optimizer.values import Status
from slicewise.prover_runner.pins import stamp_of
from slicewise.prover_runner.processes.jobs import Supervisors

_preparing = threading.Lock()


class Result(dict[str, Any]):
    """The document that `prove --json` prints. Its keys are also attributes."""

    status: Status
    szs: str
    solved: bool
    seconds: float
    prover: str | None
    proof: str | None
    used: list[str] | None

    def __init__(self, document: dict[str, Any]) -> None:
        super().__init__(document)
        vars(self).update(document)


# Each cache is keyed by the process, since a forked one must not use its parent's connections and pipes.
@cache
def _database(url: str | None, process: int) -> Database:
    return Database(url)


@cache
def _supervisors(prover: str, memory_mb: int, process: int) -> Supervisors:
    """They end with this process, which closes their pipes."""
    return Supervisors(memory_mb)


@lru_cache(maxsize=32)
def _plan(database: Database, name: str, budget: float | None, version: object) -> ProofPlan:
    campaign = Campaign.named(database, name)
    if (plan := ProofPlan(campaign, spec_of(campaign, budget))).cutting:
        loaded_cutter(plan.ranker).warm_up()
    return plan


def _version(campaign: Campaign) -> object:
    """Returns a value that changes with anything that may change the campaign's plan."""
    binaries = (Path(str(prover.choice.binary)) for prover in campaign.provers if prover.choice)
    return campaign.created, campaign.run_count(), count_bans(campaign), stamp_of(*binaries)


def prove(
    name: str, path: str | os.PathLike[str], *, budget: float | None = None, db: str | os.PathLike[str] | None = None
) -> Result:
    """Runs a campaign's schedule on one problem, as `slicewise prove` does. Threads may call it at the same time.

    `budget` is in seconds, and defaults to the campaign's. `db` is a SQLite file or a PostgreSQL URL.
    """
    if budget is not None and not (isinstance(budget, int | float) and 0 < budget < math.inf):
        raise InputError(f"the budget is a number of seconds above 0, and not {budget!r}")
    url = os.fspath(db) if db else os.environ.get("SLICEWISE_DB")
    process = os.getpid()
    with _preparing:
        database = _database(url and (url if "://" in url else os.path.abspath(url)), process)
        campaign = Campaign.named(database, name)
        plan = _plan(database, name, budget, _version(campaign))
        memory_mb = campaign.settings.memory_mb
        supervisors = {prover.name: _supervisors(prover.name, memory_mb, process) for prover in campaign.provers}
    return Result(plan.prove(Path(path), Asked(os.fspath(path), supervisors=supervisors)))
