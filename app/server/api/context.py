"""What the routes are given."""

import asyncio
from collections.abc import Callable
from typing import Annotated, TypeVar

from fastapi import Depends, Path, Request
from fastapi.concurrency import run_in_threadpool

from slicewise.app.server.api.models import PLAIN_TEXT
from slicewise.app.server.service.schedule_cache import Pending
from slicewise.app.server.service.service import Service

Answer = TypeVar("Answer")


async def _service(request: Request) -> Service:
    return request.app.state.service


Served = Annotated[Service, Depends(_service)]
Name = Annotated[str, Path(max_length=100, pattern=PLAIN_TEXT, examples=["mine"])]


async def once_built(ask: Callable[[bool], Answer]) -> Answer:
    """Waits for a build without holding a thread, so that other requests never queue behind it."""
    try:
        return await run_in_threadpool(ask, False)
    except Pending as pending:
        await asyncio.shield(asyncio.wrap_future(pending.build))
    return await run_in_threadpool(ask, True)
