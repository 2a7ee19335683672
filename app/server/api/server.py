"""The application, and the routes that are about the server itself."""

import multiprocessing
import socket
import ssl
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path
from typing import Any

import uvicorn
from fastapi import APIRouter, FastAPI, Response, Security
from fastapi.responses import FileResponse
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from slicewise.app.server.api import campaigns, models, problems, schedules
from slicewise.app.server.api.context import GivenService
from slicewise.app.server.api.errors import DOCUMENTED, handle_errors
from slicewise.app.server.api.guard import Access, Guard
from slicewise.app.server.api.metrics import Timing, registry_for
from slicewise.app.server.service.service import Service
from slicewise.optimizer.errors import InputError, SlicewiseError, UnavailableError
from slicewise.optimizer.trainers.registry import TRAINERS
from slicewise.prover_runner.processes.cores import core_count

_about = APIRouter(tags=["server"])


@_about.get("/server", response_model=models.Server)
def read_server(service: GivenService) -> Any:
    return {"provers": list(service.provers), "methods": list(TRAINERS), "upload_bytes": service.uploads.limit_bytes}


@_about.get("/workers", response_model=models.Workers)
def list_workers(service: GivenService) -> Any:
    """Lists the cluster's workers, or the server itself if it has no cluster."""
    if not (cluster := service.resources.cluster):
        own = {"name": "local", "host": socket.gethostname(), "cores": service.resources.jobs or core_count()}
        return {"cluster": False, "workers": [own | {"provers": list(service.provers)}]}
    try:
        return {"cluster": True, "workers": cluster.workers()}
    except (SlicewiseError, OSError) as error:
        raise UnavailableError(str(error)) from error


def application_for(service: Service, access: Access) -> FastAPI:
    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        service.start()
        yield
        service.stop()
        for child in multiprocessing.active_children():
            child.kill()

    # FastAPI's documentation pages are off, since they load their scripts from other sites.
    application = FastAPI(
        title="Slicewise",
        version=version("slicewise"),
        openapi_url="/openapi.json",
        docs_url=None,
        redoc_url=None,
        lifespan=lifespan,
        generate_unique_id_function=lambda route: route.name,
    )
    application.state.service, registry = service, registry_for(service.database)
    bearer = [Security(HTTPBearer(auto_error=False))] if access.token else []  # for the description; `Guard` checks it
    for router in (campaigns.router, schedules.router, problems.router, _about):
        application.include_router(router, prefix="/api/v1", responses=DOCUMENTED, dependencies=bearer)

    @application.get("/healthz", tags=["server"], responses=DOCUMENTED)
    def check_health() -> dict[str, str]:
        with service.database.reading() as connection:
            connection.exec_driver_sql("SELECT 1")
        return {"status": "ok"}

    @application.get("/metrics", tags=["server"], response_class=Response, dependencies=bearer)
    def read_metrics() -> Response:
        return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)

    @application.get("/api/v1/openapi.json", include_in_schema=False)
    def read_description() -> dict[str, Any]:
        return application.openapi()

    @application.get("/plotly.js", include_in_schema=False)
    def read_plotly() -> FileResponse:
        return FileResponse(str(files("plotly") / "package_data/plotly.min.js"), media_type="text/javascript")

    @application.get("/", include_in_schema=False)
    def read_dashboard() -> FileResponse:
        return FileResponse(str(files("slicewise.app.server") / "dashboard/index.html"))

    application.mount("/dashboard", StaticFiles(packages=[("slicewise.app.server", "dashboard")]))
    handle_errors(application)
    application.add_middleware(Guard, access=access, upload_bytes=service.uploads.limit_bytes)
    application.add_middleware(Timing, registry=registry)
    return application


@dataclass(frozen=True)
class Certificate:
    chain: Path
    key: Path | None  # None if it is in the chain's file

    def check(self) -> None:
        """Raises `InputError` for unusable files. Uvicorn would fail later, and without naming the file."""
        try:
            # The empty password stops OpenSSL from asking for one.
            ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(self.chain, self.key, password="")
        except OSError as error:
            given = f"--tls-cert {self.chain} " + (f"with --tls-key {self.key}" if self.key else "without --tls-key")
            wanted = "expected a PEM certificate and its own private key, with no passphrase"
            raise InputError(f"{given}: {wanted if isinstance(error, ssl.SSLError) else error.strerror}") from error


def run_server(
    service: Service, access: Access, host: str, port: int, tls: Certificate | None, started: Callable[[str], None]
) -> None:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    with socket.create_server((host, port), family=family, backlog=1024) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        config = uvicorn.Config(
            application_for(service, access),
            log_level="warning",
            timeout_graceful_shutdown=3,
            ssl_certfile=tls.chain if tls else None,
            ssl_keyfile=tls.key if tls else None,
        )
        started(f"{'https' if tls else 'http'}://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}")
        uvicorn.Server(config).run([listener])
