"""Storing a new campaign, whole or not at all."""

import re
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from itertools import chain, count

import numpy as np
from sqlalchemy import insert, select

from slicewise.app.store import schema
from slicewise.app.store.campaigns import Campaign, insert_rows, insert_strategies, prover_row
from slicewise.app.store.database import Database
from slicewise.app.store.records import ModeListing, ProblemRecord, ProverRecord, Setup
from slicewise.app.store.runs import insert_runs
from slicewise.app.store.settings import Settings
from slicewise.optimizer.errors import InputError, TakenError
from slicewise.optimizer.runs.table import Runs
from slicewise.prover_runner.problems.problem import Problem

_NAME = re.compile(r"\w[\w.+ -]{0,99}")


@dataclass(frozen=True)
class Draft:
    """Everything that a new campaign is stored with.

    `runs.strategies` are all its strategies, and `runs.problem` counts its training problems. The runs are marked as
    reused, unless they are an import's.
    """

    suggested_name: str
    settings: Settings
    setup: Setup
    problems: Sequence[ProblemRecord]  # in the order of their ids
    runs: Runs
    provers: Sequence[ProverRecord] = (ProverRecord(),)
    listings: Sequence[ModeListing] = ()
    check_seconds: float = 0.0
    as_read: Sequence[Problem] = ()  # the training problems of a live campaign; they are not stored


def is_name(name: str) -> bool:
    """Whether a campaign or a problem set may have this name, which becomes part of file names."""
    return bool(_NAME.fullmatch(name)) and len(name.encode()) <= 200


def _refuse_name(name: str, taken: Sequence[str]) -> None:
    if not is_name(name):
        raise InputError(
            f"--name {name!r}: use up to 100 letters, digits, blanks and . _ + -, starting with a letter or digit"
        )
    if name in taken:
        raise TakenError(
            f"a campaign named {name!r} exists; continue it with `slicewise resume`, or choose another --name"
        )


def check_name(database: Database, name: str | None) -> None:
    """Refuses a bad name or a read-only store early, before time is spent on reading problems."""
    database.check_writable()
    if name is not None:
        _refuse_name(name, [campaign.name for campaign in Campaign.all(database)])


def _free_name(suggested: str, taken: Sequence[str]) -> str:
    stem = "-".join(re.findall(r"\w+", suggested)).encode()[:80].decode(errors="ignore") or "campaign"
    return next(name for name in chain([stem], (f"{stem}-{copy}" for copy in count(2))) if name not in taken)


def create(database: Database, name: str | None, draft: Draft, wanted: str | None = None) -> Campaign:
    """Stores a campaign in one transaction. Without a `name`, it gets a free one like the draft's suggestion."""
    imported = not (draft.provers[0].choice or draft.settings.replay)
    training_ids = np.array([problem.id for problem in draft.problems if not problem.held_out])
    with database.writing() as connection:
        taken = connection.scalars(select(schema.campaigns.c.name)).all()
        name = _free_name(draft.suggested_name, taken) if name is None else name
        _refuse_name(name, taken)
        statement = insert(schema.campaigns).values(
            name=name,
            settings=asdict(draft.settings),
            setup=asdict(draft.setup),
            finished=imported,
            created=time.time(),
            wanted=wanted,
            check_seconds=draft.check_seconds,
        )
        campaign_id = connection.execute(statement.returning(schema.campaigns.c.id)).scalar_one()
        for prover in draft.provers:
            listings = [asdict(listing) for listing in draft.listings if listing.prover == prover.name]
            insert_rows(connection, schema.provers, campaign_id, [prover_row(prover) | {"listings": listings}])
        insert_rows(connection, schema.problems, campaign_id, map(vars, draft.problems))
        insert_strategies(connection, campaign_id, draft.runs.strategies)
        runs = replace(draft.runs, problem=training_ids[draft.runs.problem])
        insert_runs(database, connection, campaign_id, runs, 0, reused=not imported)
    return Campaign.named(database, name)
