"""Results that are costly to build from a campaign's runs, such as schedules. Each has a kind and a budget."""

from typing import Any

from sqlalchemy import Connection, Row, delete, func, or_, select

from slicewise.app.store import schema
from slicewise.app.store.campaigns import Campaign
from slicewise.optimizer.errors import NotFoundError
from slicewise.optimizer.values import Strategy, split_cut

# Raise this when the names or the meaning of `Selector`'s or `Ranker`'s arrays change, or the hashes of terms.
# Entries of other versions are built again.
ARRAYS_VERSION = 1
RANKER = "ranker"  # the kind of the entry that ranks axioms, whose budget is 0

_CACHE = schema.cache
_READABLE = or_(_CACHE.c.arrays_version.is_(None), _CACHE.c.arrays_version == ARRAYS_VERSION)


def cached(campaign: Campaign, kind: str, budget: float, even_stale: bool = False) -> Row[Any] | None:
    """Returns an entry's `document`, `arrays` and `runs`. An entry is stale once the campaign has more runs."""
    fresh = [] if even_stale else [_CACHE.c.runs == campaign.run_count()]
    rows = campaign.rows(_CACHE, _CACHE.c.kind == kind, _CACHE.c.budget == budget, _READABLE, *fresh)
    return rows[0] if rows else None


def cached_budgets(campaign: Campaign, kind: str) -> dict[float, int]:
    """Returns the budget of each entry of a kind, with the number of runs that the entry was built from."""
    query = select(_CACHE.c.budget, _CACHE.c.runs).where(campaign.owns(_CACHE), _CACHE.c.kind == kind, _READABLE)
    with campaign.database.reading() as connection:
        return {row.budget: row.runs for row in connection.execute(query)}


def most_used_axioms(campaign: Campaign) -> list[Any] | None:
    """Returns those that the stored ranker lists, or None if the campaign records no proofs."""
    if not campaign.has_cuts:
        return None
    query = select(_CACHE.c.document).where(campaign.owns(_CACHE), _CACHE.c.kind == RANKER)
    with campaign.database.reading() as connection:
        return (connection.scalar(query) or {}).get("most_used", [])


def put(
    campaign: Campaign, kind: str, budget: float, runs: int, document: dict[str, Any], arrays: bytes | None = None
) -> None:
    """Stores an entry that was built from this many runs. A read-only store keeps nothing."""
    if not campaign.database.writable:
        return
    key = {"campaign_id": campaign.id, "kind": kind, "budget": budget}
    values = {
        "runs": runs,
        "document": document,
        "arrays": arrays,
        "arrays_version": ARRAYS_VERSION if arrays else None,
    }
    statement = campaign.database.backend.insert(_CACHE).values(**key, **values)
    # SQLite gives a deleted campaign's id to the next one, so the time of creation is compared too.
    same = schema.campaigns.c.id == campaign.id, schema.campaigns.c.created == campaign.created
    with campaign.database.writing() as connection:
        if not connection.scalar(select(func.count()).where(*same)):
            raise NotFoundError(f"campaign {campaign.name} was deleted")
        connection.execute(statement.on_conflict_do_update(index_elements=list(key), set_=values))


def drop_schedules_with(connection: Connection, campaign: Campaign, banned: Strategy) -> None:
    """Deletes the schedules that use a strategy, and those that call a portfolio mode, which may use it."""
    entries = select(_CACHE.c.kind, _CACHE.c.budget, _CACHE.c.document).where(campaign.owns(_CACHE))
    for kind, budget, document in connection.execute(entries).all():
        used = {(entry["prover"], split_cut(entry["name"])[0]) for entry in document.get("strategies", ())}
        if (banned.prover, split_cut(banned.name)[0]) in used or document.get("schedule", {}).get("portfolio"):
            connection.execute(
                delete(_CACHE).where(campaign.owns(_CACHE), _CACHE.c.kind == kind, _CACHE.c.budget == budget)
            )
