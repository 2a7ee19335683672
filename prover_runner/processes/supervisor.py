"""A small process that runs provers one at a time, under limits.

`jobs.Supervisors` starts it, with the name of the platform as its argument. On Linux it uses only the standard library,
and elsewhere also psutil. Each line on stdin is a `Job` as JSON, with `memory_mb` added, and each line on stdout is the
reply: the fields of `Finished`, or `unstarted` with an error message. A first, empty line says that it is ready.

Stdin closes however the owner dies. The supervisor then kills the prover and all its descendants.
"""

import ctypes
import json
import os
import resource
import signal
import sys
import tempfile
import time
from contextlib import closing, suppress
from typing import Any

from slicewise.prover_runner.processes import metering
from slicewise.prover_runner.processes.forking import Parent, can_fork
from slicewise.prover_runner.processes.watching import Limits, Output, has_ended, start, watch

_PR_SET_CHILD_SUBREAPER = 36
_CORES = min(os.cpu_count() or 1, 8)  # that a prover with several processes is assumed to use
_PARSING_MARGIN = 1.5  # a second parse may be slower than the first


class _Supervisor:
    """Keeps the parent of the last forked job, for as long as the next jobs name the same one."""

    def __init__(self, child_ended: int) -> None:
        self._child_ended = child_ended  # a pipe that becomes readable on SIGCHLD
        self._can_fork = can_fork()
        self._parent: Parent | None = None
        self._parent_key: object = None

    def run(self, job: dict[str, Any]) -> dict[str, Any]:
        output = Output(job["output_bytes"], job["keep"])
        fork: Any = job["fork"] if self._can_fork else None
        key = fork and (fork["parent"], fork["version"], job["folder"])
        if self._parent and (key != self._parent_key or self._parent.is_used_up or self._parent.limit):
            self.close()
        limits = Limits(job["cpu_seconds"], job["wall_seconds"], job["memory_mb"], 1, job["printing_seconds"])
        parsing = 0.0
        if fork and not self._parent:
            own = Limits(fork["parsing_seconds"], fork["parsing_wall_seconds"], job["memory_mb"], 1)
            deadline = time.monotonic() + own.wall_seconds
            self._parent, self._parent_key = Parent(fork, job["folder"], own, self._child_ended), key
            parsing = self._parent.seconds
            if fork["covers_run"]:
                limits = limits._replace(
                    cpu_seconds=min(limits.cpu_seconds, own.cpu_seconds - parsing),
                    wall_seconds=min(limits.wall_seconds, deadline - time.monotonic()),
                )
        limit: str | None
        refused = bool(self._parent and self._parent.has_refused)
        if self._parent and self._parent.limit:
            code, seconds, limit = -signal.SIGKILL, 0.0, self._parent.limit
        elif self._parent and self._parent.is_ready:
            code, seconds, limit = self._parent.run(fork["request"], limits, output)
        else:
            if self._parent and fork["covers_run"]:  # a slice's own time is for searching, and it must parse too
                limits = limits._replace(cpu_seconds=limits.cpu_seconds + _PARSING_MARGIN * self._parent.seconds)
            code, seconds, limit = self._run_plainly(job, limits._replace(cores=_CORES), output)
        ending = {"exit_code": code, "seconds": seconds, "output": output.text(), "limit": limit}
        return ending | {"parsing": parsing, "parent_refused": refused}

    def _run_plainly(self, job: dict[str, Any], limits: Limits, output: Output) -> tuple[int, float, str | None]:
        before, alarm = metering.reaped_seconds(), self._child_ended
        leader = start(job["command"], job["folder"])
        assert leader.stdout
        with leader.stdout as pipe:
            try:
                limit, seen = watch(
                    pipe.fileno(),
                    output,
                    limits,
                    metering.total_usage,
                    alarm,
                    lambda rang: rang and has_ended(leader, alarm),
                )
            finally:
                code = metering.end_all(leader)
            output.drain(pipe.fileno())
        # Only on Linux are orphans reaped here.
        return code, max(metering.reaped_seconds() - before, 0 if metering.LINUX else seen), limit

    def close(self) -> None:
        if self._parent:
            self._parent.close()
        self._parent = None


def main() -> None:
    if metering.LINUX:
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    child_ended, wake = os.pipe()
    os.set_blocking(wake, False)
    signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # a crash must leave no core file among the problems
    for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
        signal.signal(number, lambda *_: sys.exit())
    # A killed prover cannot remove its own temporary files.
    with (
        tempfile.TemporaryDirectory(prefix="slicewise-") as scratch,
        suppress(BrokenPipeError),
        closing(_Supervisor(child_ended)) as supervisor,
        open(sys.stdout.fileno(), "w", buffering=1, closefd=False) as replies,
    ):
        os.environ["TMPDIR"] = scratch
        print(file=replies)
        for line in sys.stdin:
            try:
                reply = supervisor.run(json.loads(line))
            except OSError as error:
                reply = {"unstarted": str(error)}
            print(json.dumps(reply), file=replies)
