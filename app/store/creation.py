"""Storing a new campaign, whole or not at all."""

import re
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from itertools import count

from sqlalchemy import insert, select

from slicewise.app.store import schema
from slicewise.app.store.campaigns import Campaign, insert_rows, insert_strategies
from slicewise.app.store.database import Database
from slicewise.app.store.records import ModeListing, ProblemRecord, Setup
from slicewise.app.store.runs import insert_runs
from slicewise.app.store.settings import Settings
from slicewise.optimizer.errors import InputError, TakenError
from slicewise.optimizer.runs.table import Runs

_NAME = re.compile(r"\w[\w.+ -]{0,99}")


@dataclass(frozen=True)
class Draft:
    """`runs.strategies` are all the campaign's strategies, and its runs are reused unless it is an import."""

    suggested_name: str
    settings: Settings
    setup: Setup
    problems: Sequence[ProblemRecord]
    runs: Runs
    prover_key: str | None = None
    check_seconds: float = 0.0
    listings: Sequence[ModeListing] = ()


def is_name(name: str) -> bool:
    """It must also do as part of a file's name."""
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
    """Lets a bad name, or a read-only store, fail before the problems are read."""
    database.check_writable()
    if name is not None:
        _refuse_name(name, [campaign.name for campaign in Campaign.all(database)])


def create(database: Database, name: str | None, draft: Draft, wanted: str | None = None) -> Campaign:
    imported = not draft.settings.can_train
    with database.writing() as connection:
        taken = connection.scalars(select(schema.campaigns.c.name)).all()
        if name is None:
            stem = (
                "-".join(re.findall(r"\w+", draft.suggested_name)).encode()[:80].decode(errors="ignore") or "campaign"
            )
            name = next(n for n in (stem if copy == 1 else f"{stem}-{copy}" for copy in count(1)) if n not in taken)
        _refuse_name(name, taken)
        statement = insert(schema.campaigns).values(
            name=name,
            prover_key=draft.prover_key,
            settings=asdict(draft.settings),
            setup=asdict(draft.setup),
            finished=imported,
            created=time.time(),
            wanted=wanted,
            check_seconds=draft.check_seconds,
            listings=[asdict(listing) for listing in draft.listings],
        )
        campaign_id = connection.execute(statement.returning(schema.campaigns.c.id)).scalar_one()
        problems = ({"position": position, **vars(problem)} for position, problem in enumerate(draft.problems))
        insert_rows(connection, schema.problems, campaign_id, problems)
        insert_strategies(connection, campaign_id, draft.runs.strategies)
        insert_runs(database, connection, campaign_id, draft.runs, 0, reused=not imported)
    return Campaign.named(database, name)
