"""Pages of a campaign's runs and strategies."""

from typing import Any

from sqlalchemy import select

from slicewise.app.store import schema
from slicewise.app.store.campaigns import Campaign
from slicewise.optimizer.values import Status


def list_runs(
    campaign: Campaign, start: int, limit: int, status: Status | None, problem: str | None, strategy: str | None
) -> list[dict[str, Any]]:
    """From the run with the number `start`."""
    runs, problems, strategies = schema.runs, schema.problems, schema.strategies
    conditions = [campaign.owns(runs), runs.c.number >= start, *([runs.c.status == status] if status else [])]
    for table, column, name in ((problems, runs.c.problem, problem), (strategies, runs.c.strategy, strategy)):
        if name is not None:
            conditions.append(column.in_(select(table.c.position).where(campaign.owns(table), table.c.name == name)))
    page = select(runs).where(*conditions).order_by(runs.c.number).limit(limit).subquery()
    named = problems.c.name.label("problem"), strategies.c.name.label("strategy")
    measured = page.c.status, page.c.seconds, page.c.time_limit.label("limit"), page.c.raw_seconds, page.c.host
    query = (
        select(page.c.number, *named, *measured, page.c.reused, page.c.detail)
        .join_from(page, problems, campaign.owns(problems) & (problems.c.position == page.c.problem))
        .join(strategies, campaign.owns(strategies) & (strategies.c.position == page.c.strategy))
    )
    with campaign.database.reading() as connection:
        return [dict(row) for row in connection.execute(query.order_by(page.c.number)).mappings()]


def list_strategies(campaign: Campaign, start: int, limit: int) -> list[dict[str, Any]]:
    table, checks = schema.strategies, schema.checks
    columns = table.c.position.label("number"), table.c.name, table.c.options, table.c.origin, checks.c.fault
    query = select(*columns).outerjoin(checks, campaign.owns(checks) & (checks.c.name == table.c.name))
    query = query.where(campaign.owns(table), table.c.position >= start).order_by(table.c.position)
    with campaign.database.reading() as connection:
        return [dict(row) for row in connection.execute(query.limit(limit)).mappings()]
