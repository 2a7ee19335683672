"""Runs the `slicewise` command in a fork of a process that has loaded its code, which saves 3 s for each call.

Daemons, the tutorial and the tests of start-up use plain processes.
"""

import atexit
import multiprocessing
import os
import runpy
import sys
from multiprocessing import forkserver
from subprocess import CompletedProcess
from tempfile import NamedTemporaryFile
from unittest.mock import patch

_context = multiprocessing.get_context("forkserver")
_context.set_forkserver_preload([__name__, "preloaded"])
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
    # The fork server ignores `sys.path`, and would skip the modules in this folder without a word.
    folders = filter(None, [os.path.dirname(__file__), os.environ.get("PYTHONPATH")])
    with patch.dict(os.environ, PYTHONPATH=os.pathsep.join(folders)):
        forkserver.ensure_running()
    with NamedTemporaryFile("r") as stdout, NamedTemporaryFile("r") as stderr:
        outputs = stdout.name, stderr.name
        process = _context.Process(target=_become_command, args=(arguments, dict(os.environ), outputs))
        process.start()
        process.join()
        return CompletedProcess(arguments, process.exitcode, stdout.read(), stderr.read())
