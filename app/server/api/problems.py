"""Routes for uploaded problems."""

from typing import Any

from fastapi import APIRouter, Request
from fastapi.concurrency import run_in_threadpool
from starlette.datastructures import UploadFile

from slicewise.app.server.api import models
from slicewise.app.server.api.context import GivenService, Name
from slicewise.app.server.service.uploads import MOST_FILES
from slicewise.app.store.campaigns import Campaign
from slicewise.optimizer.errors import InputError, TakenError

router = APIRouter(prefix="/problems", tags=["problems"])
_FORM = {
    "type": "object",
    "required": ["name", "files"],
    "properties": {
        "name": {"type": "string", "examples": ["algebra"]},
        "files": {"type": "array", "items": {"type": "string", "format": "binary"}},
    },
}


@router.get("", response_model=models.ProblemSets)
def list_problem_sets(service: GivenService) -> Any:
    return {"problems": service.uploads.summaries()}


@router.post(
    "",
    response_model=models.ProblemSet,
    status_code=201,
    openapi_extra={"requestBody": {"required": True, "content": {"multipart/form-data": {"schema": _FORM}}}},
)
async def upload_problems(service: GivenService, request: Request) -> Any:
    """Problems and their includes: files whose names are their relative paths, or zip and tar archives."""
    async with request.form(max_files=MOST_FILES) as form:  # FastAPI's own parsing stops at 1,000 files
        name, files = form.get("name"), [part for part in form.getlist("files") if isinstance(part, UploadFile)]
        if not isinstance(name, str) or not files:
            raise InputError("send a multipart form with a `name` and one or more `files`")
        return await run_in_threadpool(service.uploads.add, name, [(str(part.filename), part.file) for part in files])


@router.get("/{name}", response_model=models.ProblemSet)
def read_problem_set(service: GivenService, name: Name) -> Any:
    return service.uploads.summary(name)


@router.delete("/{name}", status_code=204)
def delete_problem_set(service: GivenService, name: Name) -> None:
    for campaign in Campaign.all(service.database):
        if service.uploads.name_of(campaign.setup.library) == name:
            raise TakenError(f"campaign {campaign.name} needs these problems; delete it first")
    service.uploads.remove(name)
