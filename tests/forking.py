"""Runs the `slicewise` command in a fork of a process that has loaded its code, which saves 3 s for each call.

Daemons, the tutorial and the tests of start-up use plain processes.
"""

import atexit
import ctypes
import multiprocessing
import os
import runpy
import sys
from multiprocessing import forkserver
from subprocess import CompletedProcess
from tempfile import NamedTemporaryFile
from unittest.mock import patch

_CAPABILITY_VERSION, _DROP_FROM_BOUNDING_SET, _DAC_OVERRIDE = 0x20080522, 24, 1
_context = multiprocessing.get_context("forkserver")
_context.set_forkserver_preload([__name__, "preloaded"])
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the command sets this too late for a library that is loaded


def _obey_mode_bits():
    """Gives up the capability by which root may write to any file, for this process and those that it starts."""
    libc, header, sets = ctypes.CDLL(None), (ctypes.c_uint32 * 2)(_CAPABILITY_VERSION, 0), (ctypes.c_uint32 * 6)()
    assert libc.prctl(_DROP_FROM_BOUNDING_SET, _DAC_OVERRIDE, 0, 0, 0) == libc.capget(header, sets) == 0
    sets[:3] = [bits & ~(1 << _DAC_OVERRIDE) for bits in sets[:3]]
    assert libc.capset(header, sets) == 0


def _become_command(arguments, environment, outputs, is_bound):
    if is_bound and not os.getuid():
        _obey_mode_bits()
    os.environ.clear()
    os.environ.update(environment)
    for descriptor, path in enumerate(outputs, 1):
        os.dup2(os.open(path, os.O_WRONLY), descriptor)
    sys.argv = ["slicewise", *arguments]
    try:
        runpy.run_module("slicewise", run_name="__main__")
    finally:
        atexit._run_exitfuncs()  # multiprocessing skips them, and they remove temporary files


def run_forked(arguments, is_bound=False):
    # The fork server ignores `sys.path`, and would skip the modules in this folder without a word.
    folders = filter(None, [os.path.dirname(__file__), os.environ.get("PYTHONPATH")])
    with patch.dict(os.environ, PYTHONPATH=os.pathsep.join(folders)):
        forkserver.ensure_running()
    with NamedTemporaryFile("r") as stdout, NamedTemporaryFile("r") as stderr:
        outputs = stdout.name, stderr.name
        process = _context.Process(target=_become_command, args=(arguments, dict(os.environ), outputs, is_bound))
        process.start()
        process.join()
        return CompletedProcess(arguments, process.exitcode, stdout.read(), stderr.read())
