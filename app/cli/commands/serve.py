"""The command that runs the server."""

import os
import signal
import sys
from pathlib import Path
from typing import Annotated

import typer

from slicewise.app import deferred
from slicewise.app.cli import display
from slicewise.app.cli.options import ClusterAddress, Credentials, Db, Jobs, Json, Provers
from slicewise.app.training.resources import Resources
from slicewise.optimizer.errors import InputError
from slicewise.prover_runner.text_files import read_text


def serve(
    host: Annotated[
        str, typer.Option(help="Any address but loopback needs a token, and --tls-cert or --plain-http.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535)] = 8000,
    token_file: Annotated[Path | None, typer.Option(metavar="FILE", help="Default: $SLICEWISE_TOKEN.")] = None,
    tls_cert: Annotated[
        Path | None,
        typer.Option(metavar="FILE", exists=True, dir_okay=False, help="Speak HTTPS, with this PEM certificate."),
    ] = None,
    tls_key: Annotated[
        Path | None, typer.Option(metavar="FILE", exists=True, dir_okay=False, help="Its key, unless in the same file.")
    ] = None,
    plain_http: Annotated[
        bool, typer.Option("--plain-http", help="Allow HTTP off loopback: behind a TLS proxy, or on a private network.")
    ] = False,
    allowed_hosts: Annotated[
        list[str] | None, typer.Option("--allow-host", metavar="NAME", help="Another name that clients use for it.")
    ] = None,
    upload_limit: Annotated[int, typer.Option(min=1, metavar="MB", help="Of one set of problems, unpacked.")] = 512,
    provers: Provers = None,
    jobs: Jobs = None,
    cluster: ClusterAddress = None,
    credentials: Credentials = None,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Run the REST API and the dashboard, and train the campaigns that they start."""

    if tls_key and not tls_cert:
        raise InputError("--tls-key needs --tls-cert")
    if tls_cert and plain_http:
        raise InputError("give either --tls-cert or --plain-http")
    if tls := deferred.Certificate(tls_cert, tls_key) if tls_cert else None:
        tls.check()
    token = read_text(token_file) if token_file else os.environ.get("SLICEWISE_TOKEN", "")
    access = deferred.Access.of(host, token.strip() or None, allowed_hosts or (), protected=bool(tls) or plain_http)
    resources = Resources.of(jobs, cluster, credentials)
    database = deferred.Database(db)
    database.check_writable()
    service = deferred.Service(database, deferred.offered_provers(provers or ()), resources, upload_limit * 2**20)
    for number in (signal.SIGINT, signal.SIGTERM):  # the server stops, and then raises it again
        signal.signal(number, lambda *_: sys.exit(0))
    deferred.run_server(
        service, access, host, port, tls, lambda url: display.show({"url": url}, as_json, lambda _: [f"Serving {url}"])
    )
