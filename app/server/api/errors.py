"""Turning every exception into the API's JSON error format."""

from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException

from slicewise.app.system.text import printable
from slicewise.optimizer.errors import (
    InputError,
    NotFoundError,
    SlicewiseError,
    TakenError,
    TooLargeError,
    UnavailableError,
)

_STATUSES = {
    NotFoundError: 404,
    TakenError: 409,
    TooLargeError: 413,
    InputError: 422,
    UnavailableError: 503,
    SlicewiseError: 409,
}


class Cause(BaseModel):
    status: int = Field(examples=[404])
    message: str = Field(examples=["no campaign is named 'mine'"])


class Error(BaseModel):
    error: Cause


DOCUMENTED: dict[int | str, dict[str, Any]] = {
    status: {"model": Error, "description": HTTPStatus(status).phrase}
    for status in (400, 401, 403, 404, 409, 413, 422, 503)
}


def error_response(status: int, message: str, headers: Any = None) -> JSONResponse:
    return JSONResponse({"error": {"status": status, "message": printable(message)[:2000]}}, status, headers)


def _respond(_: Request, error: Exception) -> JSONResponse:
    if isinstance(error, HTTPException):
        return error_response(error.status_code, str(error.detail), error.headers)
    if isinstance(error, RequestValidationError):
        causes = (f"{'.'.join(map(str, cause['loc'][1:] or cause['loc']))}: {cause['msg']}" for cause in error.errors())
        return error_response(422, "; ".join(causes))
    for kind, status in _STATUSES.items():
        if isinstance(error, kind):
            return error_response(status, str(error))
    return error_response(500, "an internal error; see the server's log")


def handle_errors(application: FastAPI) -> None:
    for kind in (HTTPException, RequestValidationError, SlicewiseError, Exception):
        application.add_exception_handler(kind, _respond)
