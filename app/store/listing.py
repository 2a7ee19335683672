"""A campaign's runs and strategies as rows to show to users."""

from typing import Any

from sqlalchemy import func, select

from slicewise.app.store import schema
from slicewise.app.store.campaigns import Campaign
from slicewise.optimizer.values import Status


def list_runs(
    campaign: Campaign, start: int, limit: int, status: Status | None, problem: str | None, strategy: str | None
) -> list[dict[str, Any]]:
    """Returns up to `limit` runs from the number `start` on, filtered by status, problem name and strategy name."""
    runs, problems, strategies = schema.runs, schema.problems, schema.strategies
    query = select(runs).where(campaign.owns(runs), runs.c.number >= start)
    if status:
        query = query.where(runs.c.status == status)
    for key, column, name in (
        (problems.c.id, runs.c.problem, problem),
        (strategies.c.position, runs.c.strategy, strategy),
    ):
        if name is not None:
            query = query.where(column.in_(select(key).where(campaign.owns(key.table), key.table.c.name == name)))
    page = query.order_by(runs.c.number).limit(limit).subquery()
    names = problems.c.name.label("problem"), strategies.c.name.label("strategy"), strategies.c.prover
    costs = page.c.cost.label("seconds"), page.c.cost_limit.label("limit"), page.c.raw_cost.label("raw_seconds")
    named = (
        select(*names, *costs, *page.c["number", "status", "host", "reused", "detail", "unit", "axioms"])
        .join_from(page, problems, campaign.owns(problems) & (problems.c.id == page.c.problem))
        .join(strategies, campaign.owns(strategies) & (strategies.c.position == page.c.strategy))
    )
    with campaign.database.reading() as connection:
        return [dict(row) for row in connection.execute(named.order_by(page.c.number)).mappings()]


def list_strategies(campaign: Campaign, start: int, limit: int) -> list[dict[str, Any]]:
    """Returns up to `limit` strategies from the position `start` on, each with the reason for its ban, if any."""
    table, checks = schema.strategies, schema.soundness_checks
    its_check = campaign.owns(checks) & (checks.c.prover == table.c.prover) & (checks.c.name == table.c.name)
    query = select(table.c.position.label("number"), *table.c["prover", "name", "options", "origin"], checks.c.fault)
    query = query.outerjoin(checks, its_check).where(campaign.owns(table), table.c.position >= start)
    with campaign.database.reading() as connection:
        return [dict(row) for row in connection.execute(query.order_by(table.c.position).limit(limit)).mappings()]


def first_failures(campaign: Campaign) -> dict[str, str]:
    """Returns the prover's message for the first error and for the first crash, by status."""
    runs = schema.runs.c
    query = select(runs.detail).where(campaign.owns(schema.runs), runs.detail != "").order_by(runs.number).limit(1)
    present = [status for status in (Status.ERROR, Status.CRASH) if status in campaign.totals().statuses]
    found = {status.value: campaign.database.scalar(query.where(runs.status == status)) for status in present}
    return {status: detail for status, detail in found.items() if detail}


def seconds_by_prover(campaign: Campaign) -> dict[str, float]:
    """Returns the train time that each prover has had."""
    if campaign.only_prover:
        return {campaign.only_prover.name: campaign.totals().prover_seconds}
    runs, strategies = schema.runs, schema.strategies
    query = select(strategies.c.prover, func.sum(runs.c.cost + func.coalesce(runs.c.parsing, 0.0)))
    query = query.join_from(runs, strategies, campaign.owns(strategies) & (strategies.c.position == runs.c.strategy))
    with campaign.database.reading() as connection:
        sums = connection.execute(query.where(campaign.owns(runs), ~runs.c.reused).group_by(strategies.c.prover))
        return {prover.name: 0.0 for prover in campaign.provers} | dict(sums.tuples().all())
