"""The commands that make a cluster."""

from typing import Annotated

import typer

from slicewise.app import deferred
from slicewise.app.cli import display
from slicewise.app.cli.options import Binary, Credentials, Db, Json, Provers
from slicewise.app.system.text import printable
from slicewise.optimizer.errors import InputError
from slicewise.prover_runner.execution.cluster.credentials import Cluster, create_credentials, credentials_path

commands = typer.Typer(help="Set up the scheduler that workers join.", no_args_is_help=True)


def say(message: str) -> None:
    typer.echo(printable(message), err=True)


@commands.command()
def init(
    credentials: Credentials = None,
    keep: Annotated[bool, typer.Option("--keep", help="Succeed if they exist already.")] = False,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Create the credentials that the scheduler, the workers and the coordinator share."""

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

    def started(address: str) -> None:
        display.show({"address": address}, as_json, lambda _: [f"Workers join with: slicewise worker {address}"])

    deferred.run_scheduler(host, port, credentials_path(credentials), started)


@commands.command()
def status(
    address: Annotated[str, typer.Argument(help="The address of the scheduler.")],
    credentials: Credentials = None,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """List the workers."""

    workers = Cluster.at(address, credentials).workers()
    rows = [(entry["name"], entry["cores"], ", ".join(entry["provers"])) for entry in workers]
    display.show({"workers": workers}, as_json, lambda _: display.columns([("worker", "cores", "provers"), *rows]))


def worker(
    address: Annotated[str, typer.Argument(help="The address of the scheduler.")],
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

    offered = deferred.load_offered(provers or (), binary or ())
    deferred.run_worker(Cluster.at(address, credentials), offered, jobs, memory, host, port, say)
