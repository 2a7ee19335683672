"""Routes that make, steer and describe campaigns."""

import csv
import io
from typing import Annotated, Any, Literal

from anyio import CapacityLimiter, to_thread
from fastapi import APIRouter, Query, Response

from slicewise.app.campaign.inputs import LiveInputs, ProblemSelection
from slicewise.app.campaign.provers import prover_choices
from slicewise.app.campaign.report import overview
from slicewise.app.server.api import models
from slicewise.app.server.api.context import GivenService, Name, once_built
from slicewise.app.server.service.starting import start_campaign
from slicewise.app.store import orders
from slicewise.app.store.cache import most_used_axioms
from slicewise.app.store.campaigns import Campaign
from slicewise.app.store.listing import list_runs, list_strategies
from slicewise.app.store.settings import Settings
from slicewise.optimizer.errors import InputError
from slicewise.optimizer.values import Status
from slicewise.prover_runner.formats.run_sets import escape_formula

router = APIRouter(prefix="/campaigns", tags=["campaigns"])
Start = Annotated[int, Query(ge=0, lt=2**31, description="The number of the first entry.")]
Limit = Annotated[int, Query(ge=1, le=10_000)]
Filter = Annotated[str | None, Query(max_length=10_000, pattern=models.PLAIN_TEXT, description="Its exact name.")]
_CSV_COLUMNS = [name for name in models.Run.model_fields if name not in ("unit", "axioms")]
_STARTING = CapacityLimiter(2)


def _overview(campaign: Campaign) -> dict[str, Any]:
    document = overview(campaign)
    return document | {"prover": "+".join(document["provers"]) or document["prover"]}


def _next(rows: list[dict[str, Any]], limit: int) -> int | None:
    return rows[-1]["number"] + 1 if len(rows) == limit else None


@router.get("", response_model=models.Campaigns)
def list_campaigns(service: GivenService) -> Any:
    return {"campaigns": [_overview(campaign) for campaign in Campaign.all(service.database)]}


@router.post("", response_model=models.Overview, status_code=201)
async def create_campaign(service: GivenService, new: models.NewCampaign) -> Any:
    """Answers once the problems are read and the campaign is stored. Training continues in the background."""
    provers = [new.prover] if isinstance(new.prover, str) else new.prover
    if not service.provers.keys() >= set(provers):
        raise InputError(f"prover: this server offers {', '.join(service.provers) or 'none'}")
    folder = service.uploads.folder(new.problems)
    chosen = new.model_dump(include={"budget", "train_time", "eval_time", "method", "goal", "seed", "conjectures"})
    choices = prover_choices([service.provers[name] for name in provers], (), new.fix, new.forbid)
    selection = ProblemSelection([folder], new.holdout, library=str(folder), shuffles=new.shuffle)

    def start() -> dict[str, Any]:
        name = start_campaign(
            service.database,
            new.name,
            Settings(**chosen),
            LiveInputs(choices, selection, reuse=new.reuse),
            new.strategies,
        )
        service.drivers.wake()
        return _overview(Campaign.named(service.database, name))

    return await to_thread.run_sync(start, limiter=_STARTING)


@router.get("/{name}", response_model=models.Details)
def read_campaign(service: GivenService, name: Name) -> Any:
    campaign = Campaign.named(service.database, name)
    training, held_out = campaign.problem_counts()
    counts = {"training_problems": training, "held_out_problems": held_out}
    results = {"growth": campaign.growth(), "evaluation": campaign.current("evaluation")}
    return _overview(campaign) | counts | {"notes": campaign.setup.notes} | results


@router.delete("/{name}", status_code=204)
def delete_campaign(service: GivenService, name: Name) -> None:
    """Stops it, and removes it with its runs."""
    orders.remove(Campaign.named(service.database, name))


@router.post("/{name}/pause", response_model=models.Overview)
def pause_campaign(service: GivenService, name: Name) -> Any:
    """Training stops within seconds, whether the server or a command line started it."""
    orders.pause(Campaign.named(service.database, name))
    return _overview(Campaign.named(service.database, name))


@router.post("/{name}/resume", response_model=models.Overview)
def resume_campaign(service: GivenService, name: Name) -> Any:
    return _go_on(service, name, 0)


@router.post("/{name}/extend", response_model=models.Overview)
def extend_campaign(service: GivenService, name: Name, extension: models.Extension) -> Any:
    """Adds train time, and resumes it."""
    return _go_on(service, name, extension.train_time)


def _go_on(service: GivenService, name: str, seconds: float) -> dict[str, Any]:
    orders.resume(Campaign.named(service.database, name), seconds)
    service.drivers.wake()
    return _overview(Campaign.named(service.database, name))


@router.get("/{name}/progress", response_model=models.Progress)
def read_progress(service: GivenService, name: Name) -> Any:
    campaign = Campaign.named(service.database, name)
    document, progress = _overview(campaign), campaign.current("progress") or {}
    return document | (progress if document["state"] == "running" else {"estimates": progress.get("estimates", [])})


@router.get("/{name}/insights", response_model=models.Insights)
async def read_insights(service: GivenService, name: Name) -> Any:
    def insights(built: bool) -> Any:
        campaign = Campaign.named(service.database, name)
        served = service.cache.insights(campaign, built)
        return served.value | {"provisional": served.provisional, "axioms": most_used_axioms(campaign)}

    return await once_built(insights)


@router.get("/{name}/runs", response_model=models.RunPage, responses={200: {"content": {"text/csv": {}}}})
def read_runs(
    service: GivenService,
    name: Name,
    start: Start = 0,
    limit: Limit = 100,
    status: Status | None = None,
    problem: Filter = None,
    strategy: Filter = None,
    format: Literal["json", "csv"] = "json",
) -> Any:
    rows = list_runs(Campaign.named(service.database, name), start, limit, status, problem, strategy)
    if format == "json":
        return {"runs": rows, "next": _next(rows, limit)}
    writer = csv.DictWriter(text := io.StringIO(), _CSV_COLUMNS, extrasaction="ignore")
    writer.writeheader()
    writer.writerows(
        {key: escape_formula(cell) if isinstance(cell, str) else cell for key, cell in r.items()} for r in rows
    )
    return Response(text.getvalue(), media_type="text/csv")


@router.get("/{name}/strategies", response_model=models.StrategyPage)
def read_strategies(service: GivenService, name: Name, start: Start = 0, limit: Limit = 100) -> Any:
    rows = list_strategies(Campaign.named(service.database, name), start, limit)
    return {"strategies": rows, "next": _next(rows, limit)}
