"""What users ask of a campaign that some other process may be driving."""

import time
from enum import StrEnum

from sqlalchemy import delete, or_

from slicewise.app.store import schema
from slicewise.app.store.campaigns import Campaign
from slicewise.app.store.database import Database
from slicewise.optimizer.errors import BusyError, TakenError

_STOPPING_SECONDS = 30


class Wanted(StrEnum):
    TRAINING = "training"  # a server is to drive it
    PAUSE = "pause"


def pause(campaign: Campaign) -> None:
    campaign.change(wanted=Wanted.PAUSE)


def resume(campaign: Campaign, more_seconds: float = 0.0) -> None:
    """The extension is kept apart until a driver takes it up, so that the two never write the same column."""
    if not campaign.settings.can_train:
        raise TakenError(f"campaign {campaign.name} was imported, so it cannot train")
    campaign.change(wanted=Wanted.TRAINING, error=None, extension=schema.campaigns.c.extension + more_seconds)


def waiting(database: Database) -> list[Campaign]:
    """Those that a server should be driving, oldest first."""
    columns = schema.campaigns.c
    unfinished = or_(columns.finished.is_(False), columns.extension > 0)
    return Campaign.all(database, columns.wanted == Wanted.TRAINING, columns.error.is_(None), unfinished)


def remove(campaign: Campaign) -> None:
    """Stops its driver first."""
    pause(campaign)
    database, deadline = campaign.database, time.monotonic() + _STOPPING_SECONDS
    while True:
        try:
            with database.backend.lock(campaign.id, wait=False) as taken:
                if not taken:
                    raise BusyError(f"campaign {campaign.name} is paused but has not stopped yet; try again")
                with database.writing() as connection:
                    connection.execute(delete(schema.campaigns).where(schema.campaigns.c.id == campaign.id))
                return
        except BusyError:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.1)
