"""A small process that runs provers one at a time, under limits. All Linux-only calls are here.

It is started as a script and uses only the standard library. It reads a job a line on stdin and writes a result a
line on stdout. When stdin closes, as it does however the owner dies, it kills the prover with every descendant.
"""

import ctypes
import json
import os
import resource
import select
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

_PR_SET_CHILD_SUBREAPER = 36
_TICKS_PER_SECOND = os.sysconf("SC_CLK_TCK")
_PAGE_BYTES = os.sysconf("SC_PAGE_SIZE")
# The CPU clock of a group may run as many times faster than the wall as it has cores.
_CORES = min(len(os.sched_getaffinity(0)), 8)
_SHORTEST_WAIT, _LONGEST_WAIT = 0.001, 0.05


def _descendants(pid: int) -> Iterator[int]:
    """Parents first. Orphans come to this process, so one that leaves its group or session is still found."""
    children: list[bytes] = []
    with suppress(OSError):
        for thread in os.listdir(f"/proc/{pid}/task"):
            with suppress(OSError), open(f"/proc/{pid}/task/{thread}/children", "rb", buffering=0) as listing:
                children += listing.read().split()
    for child in map(int, children):
        yield child
        yield from _descendants(child)


def _reaped_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _live_usage() -> tuple[float, int]:
    """CPU seconds and resident bytes of all descendants, and the seconds of those that they have reaped."""
    seconds, pages = 0.0, 0
    for pid in _descendants(os.getpid()):
        with suppress(OSError), open(f"/proc/{pid}/stat", "rb", buffering=0) as stat:
            fields = stat.read().rpartition(b")")[2].split()
            seconds += (int(fields[13]) + int(fields[14])) / _TICKS_PER_SECOND
            pages += int(fields[21])
            seconds += time.clock_gettime(~pid << 3 | 2)  # clock_getcpuclockid(pid): finer than the ticks in `stat`
    return seconds, pages * _PAGE_BYTES


def _end_all(leader: subprocess.Popen[bytes]) -> int:
    """Kills and reaps every descendant. Returns the leader's exit code."""

    def kill() -> None:
        for pid in list(_descendants(os.getpid())):
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)

    with suppress(ProcessLookupError):
        os.killpg(leader.pid, signal.SIGKILL)
    kill()
    code = leader.wait()
    with suppress(ChildProcessError):
        while True:
            kill()
            os.wait()
    return code


class _Output:
    """Keeps the start and the end of a stream: a verdict stands before a proof, or after a portfolio's failures."""

    def __init__(self, cap: int) -> None:
        self._half = cap // 2
        self._kept = bytearray()

    def read_from(self, pipe: int) -> bool:
        chunk = os.read(pipe, 2**16)
        self._kept += chunk
        del self._kept[self._half : -self._half]
        return bool(chunk)

    def text(self) -> str:
        return self._kept.decode(errors="replace")


def _watch(job: dict[str, Any], pid: int, pipe: int, output: _Output) -> str | None:
    """Waits for the prover's end. Returns the limit that it reached, if any."""
    exited = os.pidfd_open(pid)
    watched = [sys.stdin.fileno(), exited, pipe]
    started = time.monotonic()
    next_look = started + min(job["cpu_seconds"] / _CORES, _LONGEST_WAIT)
    try:
        while True:
            ready = select.select(watched, [], [], max(next_look - time.monotonic(), 0))[0]
            if sys.stdin.fileno() in ready:
                sys.exit()
            if exited in ready:
                return None
            if pipe in ready and not output.read_from(pipe):
                watched.remove(pipe)
            if (now := time.monotonic()) >= next_look:
                seconds, memory = _live_usage()
                if seconds >= job["cpu_seconds"]:
                    return "cpu"
                if memory > job["memory_bytes"]:
                    return "memory"
                if now - started > job["wall_seconds"]:
                    return "wall"
                next_look = now + min(max((job["cpu_seconds"] - seconds) / _CORES, _SHORTEST_WAIT), _LONGEST_WAIT)
    finally:
        os.close(exited)


def _run(job: dict[str, Any]) -> dict[str, Any]:
    before = _reaped_seconds()
    os.environ.update(job["environment"])
    try:
        leader = subprocess.Popen(
            job["command"],
            cwd=job["folder"],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            process_group=0,  # with a session of its own, this process woke late more often
        )
    except OSError as error:
        return {"unstarted": str(error)}
    assert leader.stdout
    output = _Output(job["output_bytes"])
    with leader.stdout as pipe:
        try:
            limit = _watch(job, leader.pid, pipe.fileno(), output)
        finally:
            code = _end_all(leader)
        while output.read_from(pipe.fileno()):
            pass
    return {"exit_code": code, "seconds": _reaped_seconds() - before, "output": output.text(), "limit": limit}


def main() -> None:
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # a crash must leave nothing among the user's problems
    for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
        signal.signal(number, lambda *_: sys.exit())
    # A killed prover cannot remove its own temporary files.
    with tempfile.TemporaryDirectory(prefix="slicewise-") as scratch, suppress(BrokenPipeError):
        os.environ["TMPDIR"] = scratch
        with open(sys.stdout.fileno(), "w", buffering=1, closefd=False) as replies:
            for line in sys.stdin:
                print(json.dumps(_run(json.loads(line))), file=replies)


if __name__ == "__main__":
    main()
