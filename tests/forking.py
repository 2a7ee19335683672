"""Runs the `slicewise` command in a fork of a process that has loaded its libraries, which saves 2 s for each call.

Slicewise's own modules are loaded anew each time. Daemons, the tutorial and the tests of start-up use plain processes.
"""

import atexit
import multiprocessing
import os
import runpy
import sys
from subprocess import CompletedProcess
from tempfile import NamedTemporaryFile

_LIBRARIES = ["alembic.command", "numba", "pandas", "pydantic.main", "scipy.stats", "sklearn.ensemble", "typer", "yaml"]
_context = multiprocessing.get_context("forkserver")
_context.set_forkserver_preload([__name__, *_LIBRARIES])
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the command sets this too late for a library that is loaded


def _become_command(arguments, environment, outputs):
    os.environ.clear()
    os.environ.update(environment)
    for descriptor, path in enumerate(outputs, 1):
        os.dup2(os.open(path, os.O_WRONLY), descriptor)
    sys.argv = ["slicewise", *arguments]
    try:
        runpy.run_module("slicewise", run_name="__main__")
    finally:
        atexit._run_exitfuncs()  # multiprocessing skips them, and they remove temporary files


def run_forked(arguments):
    with NamedTemporaryFile("r") as stdout, NamedTemporaryFile("r") as stderr:
        outputs = stdout.name, stderr.name
        process = _context.Process(target=_become_command, args=(arguments, dict(os.environ), outputs))
        process.start()
        process.join()
        return CompletedProcess(arguments, process.exitcode, stdout.read(), stderr.read())
