"""A prover that has parsed a problem, and forks a child for each run that a supervisor asks of it. Linux only.

The parent neither names its children nor waits for them. So they are found in /proc, where they also stay after their
end, with their exit status and CPU time.
"""

import os
import select
import signal
import subprocess
import time
from contextlib import suppress
from typing import Any

from slicewise.prover_runner.processes import metering
from slicewise.prover_runner.processes.watching import Limits, Output, has_ended, start, watch

_MOST_CHILDREN = 250  # each keeps a process id until the parent ends
_FORK_WAIT = 0.0007  # seconds between looks for a new child
_FORK_PATIENCE = 5.0
_EXIT_FIELD = 49  # of `status_fields`
_GREETING_BYTES = 2**14


def can_fork() -> bool:
    """Whether this system can wait for a process that is not our child, as Linux can from 5.3 on."""
    try:
        os.close(os.pidfd_open(os.getpid()))
    except (AttributeError, OSError):
        return False
    return metering.LINUX


class Parent:
    """Starts the prover that `fork` describes (see `jobs.Fork`), and waits until it has parsed.

    Afterwards `seconds` is the CPU time that this took, and `limit` the limit that stopped it, if one did. `is_ready`
    is false then, and also if the prover `has_refused`, by ending: it cannot read the problem, or has no such mode.
    Nor is a wrapper script ready, since its child would be taken for a run.
    """

    def __init__(self, fork: dict[str, Any], folder: str, limits: Limits, child_ended: int) -> None:
        before = metering.reaped_seconds()
        self._process = process = start(fork["parent"], folder, subprocess.PIPE)
        assert process.stdout
        self._pipe = process.stdout.fileno()
        self._children = 0
        self.is_ready = False
        output = Output(_GREETING_BYTES, None)

        def is_done(alarmed: bool) -> bool:
            self.is_ready = f"\n{output.text()}".endswith(f"\n{fork['ready']}\n")
            return self.is_ready or (alarmed and has_ended(process, child_ended))

        try:
            self._send(fork["greeting"])
            self.limit, _ = watch(self._pipe, output, limits, metering.total_usage, child_ended, is_done)
            self.has_refused = not (self.is_ready or self.limit)
            self.is_ready = self.is_ready and not metering.children(process.pid)
        finally:
            if not self.is_ready:
                self.close()
        self.seconds = metering.total_usage()[0] + metering.reaped_seconds() - before

    @property
    def is_used_up(self) -> bool:
        return self.is_ready and (self._children >= _MOST_CHILDREN or self._process.poll() is not None)

    def _send(self, line: str) -> None:
        assert self._process.stdin
        with suppress(BrokenPipeError):  # the caller will see that it has ended
            self._process.stdin.write(f"{line}\n".encode())

    def _new_child(self) -> int | None:
        deadline = time.monotonic() + _FORK_PATIENCE
        while self._process.poll() is None and time.monotonic() < deadline:
            time.sleep(_FORK_WAIT)
            if len(children := metering.children(self._process.pid)) > self._children:
                self._children = len(children)
                return children[-1]
        return None

    def run(self, request: str, limits: Limits, output: Output) -> tuple[int, float, str | None]:
        """Makes one run. Returns its exit code, its CPU seconds with those of the fork, and the limit that ended it."""
        before = metering.own_seconds(self._process.pid)
        self._send(request)
        if (child := self._new_child()) is None:
            self.close()
            return -signal.SIGKILL, 0.0, None
        ended = os.pidfd_open(child)
        try:
            limit, _ = watch(self._pipe, output, limits, lambda: metering.usage_of([child]), ended, bool)
        finally:
            os.kill(child, signal.SIGKILL)  # nobody has reaped it, so the id is still its own
            select.select([ended], [], [])
            os.close(ended)
        output.drain(self._pipe)
        code = os.waitstatus_to_exitcode(int(metering.status_fields(child)[_EXIT_FIELD]))
        return code, metering.own_seconds(child) + metering.own_seconds(self._process.pid) - before, limit

    def close(self) -> None:
        """Ends the parent and all that it has forked."""
        assert self._process.stdin and self._process.stdout
        if not self._process.stdout.closed:
            metering.end_all(self._process)
            self._process.stdin.close()
            self._process.stdout.close()
