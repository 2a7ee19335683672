"""The long-running processes of a cluster: Dask's scheduler, and the workers."""

import asyncio
import logging
import os
import signal
import socket
import tempfile
from collections.abc import Callable, Coroutine, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import dask
from distributed import Scheduler, Worker
from distributed.comm import get_local_address_for, parse_address
from distributed.system import MEMORY_LIMIT

from slicewise.prover_runner.execution.cluster.credentials import Cluster, security
from slicewise.prover_runner.execution.cluster.worker import WorkerService
from slicewise.prover_runner.processes.cores import core_count
from slicewise.prover_runner.provers.base import Prover

# Dask always opens a plain HTTP port. It gets no routes, and stays on loopback.
_HTTP = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
_CONFIGURATION = {
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    "distributed.scheduler.worker-ttl": "60s",
    "distributed.scheduler.work-stealing": False,
    "distributed.worker.profile.enabled": False,
    "distributed.admin.tick.interval": "500ms",
}
_RETRY_SECONDS = 2


def allocated_memory_mb(cores: int) -> int:
    """The memory for a worker with this many cores: the least of the system's limit and SLURM's allocations."""
    per_node, per_core = (int(os.environ.get(f"SLURM_MEM_PER_{unit}") or 0) for unit in ("NODE", "CPU"))
    return min(filter(None, (int(MEMORY_LIMIT) // 2**20, per_node, per_core * cores)))


def _until_signalled(serve: Coroutine[Any, Any, None]) -> None:
    """Runs the coroutine under our Dask configuration, until it ends or SIGINT or SIGTERM arrives."""

    async def main() -> None:
        task = asyncio.ensure_future(serve)
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, task.cancel)
        with suppress(asyncio.CancelledError):
            await task

    logging.getLogger("distributed").setLevel(logging.ERROR)
    with dask.config.set(_CONFIGURATION):
        asyncio.run(main())


def run_scheduler(host: str, port: int, credentials: Path, started: Callable[[str], None]) -> None:
    """Runs a scheduler until the process is signalled. Calls `started` with its address once it listens."""

    async def serve() -> None:
        async with Scheduler(host=host, port=port, protocol="tls", security=security(credentials), **_HTTP) as server:
            started(server.address)
            await server.finished()

    _until_signalled(serve())


def serve_runs(
    cluster: Cluster, service: WorkerService, host: str | None, port: int, say: Callable[[str], None]
) -> None:
    """Serves `service` until the process is signalled, and rejoins the cluster whenever it loses the scheduler.

    It listens on `host` and `port`. Without a `host` it uses the address that leads to the scheduler, where Dask
    would listen on all interfaces.
    """
    tls = security(cluster.credentials)

    async def join() -> None:
        worker = Worker(
            cluster.address,
            name=f"{socket.gethostname()}-{os.getpid()}",
            host=host or parse_address(get_local_address_for(cluster.address))[1].strip("[]"),
            port=port,
            protocol="tls",
            security=tls,
            nthreads=service.cores,
            memory_limit=0,  # Dask does not see the provers' memory
            resources=dict.fromkeys(service.offers(), service.cores),
            local_directory=str(service.folder),
            death_timeout=10,
            **_HTTP,
        )
        worker.service = service
        try:
            await worker
            say(f"Joined {cluster.address} with {service.cores} cores, for {', '.join(service.offers())}.")
            ended = asyncio.ensure_future(worker.finished())
            while not (await asyncio.wait([ended], timeout=_RETRY_SECONDS))[0]:
                service.release_expired()
            say("The scheduler has gone.")
        except (OSError, RuntimeError) as error:
            say(f"Cannot join {cluster.address}: {error.__cause__ or error}")
        finally:
            service.release_expired(0)
            await worker.close(timeout=2, executor_wait=False)

    async def serve() -> None:
        while True:
            await join()
            await asyncio.sleep(_RETRY_SECONDS)

    _until_signalled(serve())


def run_worker(
    cluster: Cluster,
    provers: Sequence[Prover],
    jobs: int | None,
    memory_mb: int | None,
    host: str | None,
    port: int,
    say: Callable[[str], None],
) -> None:
    """Offers these provers to the cluster. By default it uses all the cores and memory of the allocation."""
    cores = jobs or core_count()
    with tempfile.TemporaryDirectory(prefix="slicewise-") as folder:
        service = WorkerService(provers, cores, memory_mb or allocated_memory_mb(cores), Path(folder), say)
        serve_runs(cluster, service, host, port, say)
