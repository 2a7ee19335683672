"""The commands that make a cluster."""

import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from slicewise.app.cli import display
from slicewise.app.cli.options import Binary, Credentials, Db, Json, Provers
from slicewise.app.system.text import printable
from slicewise.optimizer.errors import InputError

if TYPE_CHECKING:
    from slicewise.app.training.driver import Resources

commands = typer.Typer(help="Set up the scheduler that workers join.", no_args_is_help=True)


def say(message: str) -> None:
    typer.echo(printable(message), err=True)


def resources_of(jobs: int | None, address: str | None, credentials: Path | None) -> "Resources":
    from slicewise.app.training.driver import Resources
    from slicewise.prover_runner.execution.cluster.credentials import Cluster

    return Resources(jobs, Cluster.at(address, credentials) if address else None)


@commands.command()
def init(
    credentials: Credentials = None,
    keep: Annotated[bool, typer.Option("--keep", help="Succeed if they exist already.")] = False,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Create the credentials that the scheduler, the workers and the coordinator share."""
    from slicewise.prover_runner.execution.cluster.credentials import create_credentials, credentials_path

    if not (path := credentials_path(credentials)).exists():
        create_credentials(path)
    elif not keep:
        raise InputError(f"{path} exists, and a cluster may depend on it; remove it first")
    warning = "Copy them to each machine, and keep them secret: they let their holder run code on the cluster."
    display.show({"credentials": str(path)}, as_json, lambda _: [f"The credentials are in {path}", warning])


@commands.command()
def start(
    host: Annotated[str, typer.Option(help="The address to listen on; 0.0.0.0 for all.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535)] = 8786,
    credentials: Credentials = None,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Run the Dask scheduler."""
    from slicewise.prover_runner.execution.cluster.credentials import credentials_path
    from slicewise.prover_runner.execution.cluster.daemons import run_scheduler

    def started(address: str) -> None:
        display.show({"address": address}, as_json, lambda _: [f"Workers join with: slicewise worker {address}"])

    run_scheduler(host, port, credentials_path(credentials), started)


@commands.command()
def status(
    address: Annotated[str, typer.Argument(help="The scheduler's.")],
    credentials: Credentials = None,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """List the workers."""
    from slicewise.prover_runner.execution.cluster.credentials import Cluster

    workers = Cluster.at(address, credentials).workers()
    rows = [(entry["name"], entry["cores"], ", ".join(entry["provers"])) for entry in workers]
    display.show({"workers": workers}, as_json, lambda _: display.columns([("worker", "cores", "provers"), *rows]))


def worker(
    address: Annotated[str, typer.Argument(help="The scheduler's.")],
    provers: Provers = None,
    binary: Binary = None,
    jobs: Annotated[int | None, typer.Option(min=1, max=1024, help="Default: the cores of the allocation.")] = None,
    memory: Annotated[
        int | None, typer.Option(min=1, metavar="MB", help="For all runs. Default: the allocation's.")
    ] = None,
    host: Annotated[str | None, typer.Option(help="Where it listens. Default: the way to the scheduler.")] = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="Default: any.")] = 0,
    credentials: Credentials = None,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Make runs for the campaigns on a cluster, until stopped."""
    from slicewise.prover_runner.execution.cluster.credentials import Cluster
    from slicewise.prover_runner.execution.cluster.daemons import allocated_memory_mb, run_worker
    from slicewise.prover_runner.execution.cluster.workshop import Workshop
    from slicewise.prover_runner.processes.cores import core_count
    from slicewise.prover_runner.provers.registry import load_prover, offered_provers

    if binary and len(provers or ()) != 1:
        raise InputError("--binary needs exactly one --prover")
    if not (offered := [load_prover(name, binary) for name in offered_provers(provers or ())]):
        raise InputError("neither vampire nor eprover is on PATH; name a --prover")
    cluster, cores = Cluster.at(address, credentials), jobs or core_count()
    with tempfile.TemporaryDirectory(prefix="slicewise-") as folder:
        workshop = Workshop(offered, cores, memory or allocated_memory_mb(cores), Path(folder), say)
        run_worker(cluster, workshop, host, port, say)
