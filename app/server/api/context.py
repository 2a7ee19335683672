"""The parameters and helpers that the routes share."""

import asyncio
from collections.abc import Callable
from typing import Annotated, TypeVar

from fastapi import Depends, Path, Request
from fastapi.concurrency import run_in_threadpool

from slicewise.app.server.api.models import PLAIN_TEXT
from slicewise.app.server.service.schedule_cache import Pending
from slicewise.app.server.service.service import Service

Reply = TypeVar("Reply")


async def _service(request: Request) -> Service:
    return request.app.state.service


GivenService = Annotated[Service, Depends(_service)]
Name = Annotated[str, Path(max_length=100, pattern=PLAIN_TEXT, examples=["mine"])]


async def once_built(ask: Callable[[bool], Reply]) -> Reply:
    """Returns `ask(False)`, or `ask(True)` after the build that it needs. No thread is held during the wait."""
    try:
        return await run_in_threadpool(ask, False)
    except Pending as pending:
        await asyncio.shield(asyncio.wrap_future(pending.build))
    return await run_in_threadpool(ask, True)
