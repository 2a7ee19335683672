"""Routes that give schedules."""

from dataclasses import replace
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool

from slicewise.app.campaign.report import cuts_document, schedule_document, with_axiom_names
from slicewise.app.schedules.export import Export
from slicewise.app.schedules.stored import for_format, spec_of
from slicewise.app.server.api import models
from slicewise.app.server.api.context import GivenService, Name, once_built
from slicewise.app.server.service.schedule_cache import CachedEntry
from slicewise.app.server.service.service import Service
from slicewise.app.store.campaigns import Campaign
from slicewise.optimizer.errors import InputError
from slicewise.optimizer.values import ScheduleSpec
from slicewise.prover_runner.problems.problem import Problem

router = APIRouter(prefix="/campaigns/{name}/schedule", tags=["schedules"])
_TEXT_TOO: dict[int | str, dict[str, Any]] = {200: {"content": {"text/plain": {}}}}
_PROBLEM = {"schema": {"type": "string"}, "example": "fof(a, axiom, p). fof(c, conjecture, p | q)."}


def _spec(campaign: Campaign, query: models.ScheduleQuery) -> ScheduleSpec:
    return for_format(
        campaign, spec_of(campaign, query.budget, query.cores, query.objective, query.slowness), query.format
    )


def _answer(campaign: Campaign, served: CachedEntry, form: str) -> Any:
    if form == "json":
        totals, origin = campaign.totals(), {"built_from_runs": served.runs, "provisional": served.provisional}
        return (
            schedule_document(campaign, served.value)
            | origin
            | {"runs": totals.runs, "prover_seconds": totals.prover_seconds}
        )
    name = quote(f"{campaign.name}-{served.value.schedule.budget:g}s.{'sh' if form == 'sh' else 'txt'}")
    headers = {
        "Content-Disposition": f"attachment; filename*=UTF-8''{name}",
        "Slicewise-Provisional": str(served.provisional).lower(),
    }
    return Response(Export.of(campaign, served.value.schedule).text(form), headers=headers, media_type="text/plain")


def _with_cuts(service: Service, name: str, query: models.ScheduleQuery, built: bool) -> CachedEntry | None:
    campaign = Campaign.named(service.database, name)
    if query.format != "json" or not campaign.has_cuts:
        return None
    return service.cache.static(campaign, replace(_spec(campaign, query), with_cuts=True), query.wait, built)


async def _with_chosen_axioms(
    answer: Any, service: Service, name: str, query: models.ScheduleQuery, problem: Problem | None = None
) -> Any:
    """Adds the schedule whose slices choose their axioms, if there is one, with those of the `problem`."""
    if not (served := await once_built(lambda built: _with_cuts(service, name, query, built))) or not served.value.cuts:
        return answer

    def described(built: bool) -> dict[str, Any]:
        campaign = Campaign.named(service.database, name)
        document = cuts_document(campaign, served.value) | {"provisional": served.provisional or answer["provisional"]}
        if problem:
            return with_axiom_names(document, service.cache.cutter(campaign, built).names(problem, served.value.cuts))
        return document

    return answer | await once_built(described)


def _static(service: Service, name: str, query: models.ScheduleQuery, built: bool) -> Any:
    campaign = Campaign.named(service.database, name)
    return _answer(campaign, service.cache.static(campaign, _spec(campaign, query), query.wait, built), query.format)


@router.get("", response_model=models.Delivered, responses=_TEXT_TOO)
async def read_schedule(service: GivenService, name: Name, query: Annotated[models.ScheduleQuery, Query()]) -> Any:
    """The schedule for all problems."""
    answer = await once_built(lambda built: _static(service, name, query, built))
    return await _with_chosen_axioms(answer, service, name, query)


def _measure(service: Service, name: str, includes: str | None, content: bytes) -> tuple[Campaign, Problem]:
    campaign = Campaign.named(service.database, name)
    reader, path = service.uploads.reader(includes or service.uploads.name_of(campaign.setup.library))
    try:
        return campaign, reader.read(path, content)
    except InputError as error:
        raise InputError(str(error).replace(str(path), "the problem").replace(f"{path.parent}/", "")) from error


@router.post(
    "",
    response_model=models.Delivered,
    responses=_TEXT_TOO,
    openapi_extra={"requestBody": {"required": True, "content": {"text/plain": _PROBLEM}}},
)
async def schedule_problem(
    service: GivenService, name: Name, query: Annotated[models.OwnScheduleQuery, Query()], request: Request
) -> Any:
    """The schedule for the posted problem, which is measured and neither stored nor run."""
    campaign, problem = await run_in_threadpool(_measure, service, name, query.includes, await request.body())

    def own(built: bool) -> Any:
        served = service.cache.own(campaign, problem.features, _spec(campaign, query), query.wait, built)
        return served and _answer(campaign, served, query.format)

    answer = await once_built(own) or await once_built(lambda built: _static(service, name, query, built))
    return await _with_chosen_axioms(answer, service, name, query, problem)
