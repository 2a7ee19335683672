"""Requests to pause, resume or delete a campaign. They go through the store, since another process may train it."""

import time
from enum import StrEnum

from sqlalchemy import delete, or_

from slicewise.app.store import schema
from slicewise.app.store.campaigns import Campaign
from slicewise.app.store.database import Database
from slicewise.optimizer.errors import BusyError, TakenError

_STOPPING_SECONDS = 30


class Wanted(StrEnum):
    """The latest request, in the column `wanted`."""

    TRAINING = "training"  # a server should train the campaign
    PAUSE = "pause"


def pause(campaign: Campaign) -> None:
    campaign.change(wanted=Wanted.PAUSE)


def resume(campaign: Campaign, more_seconds: float = 0.0) -> None:
    """Queues the campaign for a server. The added time has its own column, since the driver writes the settings."""
    if not campaign.can_train:
        raise TakenError(f"campaign {campaign.name} was imported, so it cannot train")
    campaign.change(wanted=Wanted.TRAINING, error=None, extension=schema.campaigns.c.extension + more_seconds)


def waiting(database: Database) -> list[Campaign]:
    """Returns the campaigns that a server should be training, oldest first."""
    columns = schema.campaigns.c
    unfinished = or_(columns.finished.is_(False), columns.extension > 0)
    return Campaign.all(database, columns.wanted == Wanted.TRAINING, columns.error.is_(None), unfinished)


def remove(campaign: Campaign) -> None:
    """Deletes a campaign with all its runs, once its driver has stopped."""
    pause(campaign)
    database = campaign.database
    deadline = time.monotonic() + _STOPPING_SECONDS
    while time.monotonic() < deadline:
        with database.backend.lock(campaign.id, wait=False) as taken:
            if taken:
                with database.writing() as connection:
                    connection.execute(delete(schema.campaigns).where(schema.campaigns.c.id == campaign.id))
                return
        time.sleep(0.1)
    raise BusyError(f"campaign {campaign.name} is paused but has not stopped yet; try again")
