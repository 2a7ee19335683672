"""The `slicewise` command."""

import atexit
import gc
import os
import signal
import sys
from typing import Any

import typer

from slicewise.app.cli.commands import cluster, compare, crossval, schedule, serve, train, use
from slicewise.app.system.text import printable
from slicewise.optimizer.errors import InputError, SlicewiseError

application = typer.Typer(
    help="Learns a time-sliced schedule of theorem-prover strategies for your own problems.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for command in (
    train.demo,
    train.optimize,
    train.resume,
    use.status,
    schedule.schedule,
    use.validate,
    use.prove,
    use.features,
    compare.compare,
    crossval.crossval,
    serve.serve,
    cluster.worker,
):
    application.command()(command)
application.command("import")(use.import_runs)
application.command()(use.export)
application.add_typer(cluster.commands, name="cluster")


class _Interrupted(BaseException):
    """Raised on SIGINT and SIGTERM. Typer would swallow a `KeyboardInterrupt`."""


def _interrupt(*_: object) -> None:
    raise _Interrupted


def run(opening_result: dict[str, Any] | None = None) -> None:
    """Runs the command in `sys.argv`. `opening_result` is given to a `prove` whose opening has already failed."""
    # Idle BLAS threads spin, on cores that the provers need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    atexit.register(gc.freeze)  # collecting the libraries' objects at the end would take up to a second
    signal.signal(signal.SIGINT, _interrupt)
    signal.signal(signal.SIGTERM, _interrupt)
    try:
        application(prog_name="slicewise", obj=opening_result)
    except (SlicewiseError, OSError) as error:
        print(f"Error: {printable(str(error))}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError | FileNotFoundError | IsADirectoryError | NotADirectoryError) else 1)
    except MemoryError:
        print("Error: out of memory", file=sys.stderr)
        sys.exit(1)
    except _Interrupted:
        print("Interrupted. Finished runs are stored, and `slicewise resume` continues a campaign.", file=sys.stderr)
        sys.exit(1)
