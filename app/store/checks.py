"""What is stored against using a strategy or a problem: soundness checks, and problems that a prover refuses."""

import hashlib
from collections.abc import Mapping

from sqlalchemy import delete, func, select, update

from slicewise.app.store import schema
from slicewise.app.store.cache import drop_schedules_with
from slicewise.app.store.campaigns import Campaign, insert_rows, storable
from slicewise.app.store.records import Check
from slicewise.optimizer.values import Strategy

_CHECKS = schema.soundness_checks


def load_checks(campaign: Campaign) -> dict[Strategy, Check]:
    """The keys serve for look-up only: they have no options."""
    return {Strategy(r.name, {}, prover=r.prover): Check(r.fault, r.unconfirmed) for r in campaign.rows(_CHECKS)}


def count_bans(campaign: Campaign) -> int:
    return campaign.database.scalar(select(func.count(_CHECKS.c.fault)).where(campaign.owns(_CHECKS)))


def store_checks(campaign: Campaign, checks: Mapping[Strategy, Check], seconds: float) -> None:
    """Stores checks with the CPU time that they took, and drops the schedules that a new ban makes unsafe."""
    if not campaign.database.writable:  # the next command checks them again
        return
    campaigns = schema.campaigns
    with campaign.database.writing() as connection:
        for strategy, check in checks.items():
            digest = hashlib.sha256(strategy.name.encode(errors="replace")).hexdigest()
            key = {"campaign_id": campaign.id, "prover": strategy.prover, "digest": digest}
            values = {"fault": check.fault and storable(check.fault), "unconfirmed": list(check.unconfirmed)}
            new = campaign.database.backend.insert(_CHECKS).values(name=strategy.name, **key, **values)
            not_banned = _CHECKS.c.fault.is_(None)  # a pass in another process must never lift a ban
            connection.execute(new.on_conflict_do_update(index_elements=list(key), set_=values, where=not_banned))
            if check.fault:
                drop_schedules_with(connection, campaign, strategy)
        spent = update(campaigns).values(check_seconds=campaigns.c.check_seconds + seconds)
        connection.execute(spent.where(campaigns.c.id == campaign.id))


def load_refusals(campaign: Campaign, prover: str) -> dict[int, str]:
    """Returns the prover's message for each training problem that it refuses, by the problem's column."""
    rows = campaign.rows(schema.refusals, schema.refusals.c.prover == prover)
    return {campaign.columns[row.problem]: row.message for row in rows}


def store_refusals(campaign: Campaign, prover: str, messages: Mapping[int, str | None]) -> None:
    """Records that a prover refuses the training problems in these columns. None takes a refusal back."""
    table = schema.refusals
    with campaign.database.writing() as connection:
        for column, message in messages.items():
            key = {"prover": prover, "problem": campaign.training[column].id}
            connection.execute(delete(table).where(campaign.owns(table)).filter_by(**key))
            if message is not None:
                insert_rows(connection, table, campaign.id, [{**key, "message": storable(message)}])


def refused_by_all(campaign: Campaign) -> dict[int, str]:
    """Returns a message for each training problem that no prover reads, by its column."""
    first, *others = (load_refusals(campaign, prover.name) for prover in campaign.provers)
    return {column: message for column, message in first.items() if all(column in other for other in others)}
