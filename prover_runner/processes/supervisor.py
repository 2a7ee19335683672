"""A small process that runs provers one at a time, under limits. All Linux-only calls are here.

It is started as a script, with the name of the platform. On Linux it uses only the standard library, and elsewhere
psutil. It reads a job a line on stdin and writes a result a line on stdout.
When stdin closes, as it does however the owner dies, it kills the prover with every descendant.
"""

import ctypes
import json
import os
import re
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
_LINUX = sys.argv[1:] == ["linux"]
# The CPU clock of a group may run as many times faster than the wall as it has cores.
_CORES = min(os.cpu_count() or 1, 8)
_SHORTEST_WAIT, _LONGEST_WAIT = 0.001, 0.05
_LINE_BYTES, _MOST_RESCUED = 256, 1000


def _portable_descendants() -> list[Any]:
    import psutil

    return psutil.Process().children(recursive=True)


def _portable_usage() -> tuple[float, int]:
    import psutil

    seconds, resident = 0.0, 0
    for process in _portable_descendants():
        with suppress(psutil.Error):
            seconds, resident = seconds + sum(process.cpu_times()[:4]), resident + process.memory_info().rss
    return seconds, resident


def _descendants(pid: int) -> Iterator[int]:
    """Parents first. Orphans come to this process, so one that leaves its group or session is still found."""
    if not _LINUX:  # where an orphan is found only by its group
        yield from (process.pid for process in _portable_descendants())
        return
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
    if not _LINUX:
        return _portable_usage()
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

    kill()
    with suppress(ProcessLookupError, PermissionError):  # macOS raises the second for a group of zombies
        os.killpg(leader.pid, signal.SIGKILL)
    code = leader.wait()
    with suppress(ChildProcessError):
        while True:
            kill()
            os.wait()
    return code


class _Output:
    """Keeps the start and the end of a stream. Of what lies between, it keeps the lines that match `vital`."""

    def __init__(self, cap: int, vital: str | None) -> None:
        self._half, self._vital = cap // 2, re.compile(vital.encode(), re.MULTILINE) if vital else None
        self._kept = bytearray()
        self._rescued: list[bytes] = []

    def _drop_middle(self) -> None:
        kept, stop = self._kept, len(self._kept) - self._half
        if self._vital and stop > self._half:
            # From a little before to a little after, so that a line across either cut is whole.
            for match in self._vital.finditer(kept, max(self._half - _LINE_BYTES, 0), stop + _LINE_BYTES):
                line = kept[kept.rfind(b"\n", 0, match.start()) + 1 : match.start() + _LINE_BYTES].partition(b"\n")[0]
                self._rescued = [*self._rescued[-_MOST_RESCUED:], b"\n%b\n" % bytes(line[-2 * _LINE_BYTES :])]
        del kept[self._half : -self._half]

    def read_from(self, pipe: int) -> bool:
        chunk = os.read(pipe, 2**16)
        self._kept += chunk
        if len(self._kept) > 3 * self._half:  # not at every read, as it moves half of what is kept
            self._drop_middle()
        return bool(chunk)

    def text(self) -> str:
        self._drop_middle()
        self._kept[self._half : self._half] = b"".join(self._rescued)
        return self._kept.decode(errors="replace")


def _watch(
    job: dict[str, Any], leader: subprocess.Popen[bytes], child_ended: int, output: _Output
) -> tuple[str | None, float]:
    """Waits for the prover's end. Returns the limit that it reached, if any, and the CPU seconds last seen."""
    assert leader.stdout
    pipe, started, seconds = leader.stdout.fileno(), time.monotonic(), 0.0
    watched, next_look = (
        [sys.stdin.fileno(), child_ended, pipe],
        started + min(job["cpu_seconds"] / _CORES, _LONGEST_WAIT),
    )
    while True:
        ready = select.select(watched, [], [], max(next_look - time.monotonic(), 0))[0]
        if sys.stdin.fileno() in ready:
            sys.exit()
        if child_ended in ready and os.read(child_ended, 4096) and leader.poll() is not None:
            return None, seconds
        if pipe in ready and not output.read_from(pipe):
            watched.remove(pipe)
        if (now := time.monotonic()) >= next_look:
            seconds, memory = _live_usage()
            reached = {
                "cpu": seconds >= job["cpu_seconds"],
                "memory": memory > job["memory_bytes"],
                "wall": now - started > job["wall_seconds"],
            }
            if any(reached.values()):
                return max(reached, key=reached.__getitem__), seconds
            left = min((job["cpu_seconds"] - seconds) / _CORES, started + job["wall_seconds"] - now)
            next_look = now + min(max(left, _SHORTEST_WAIT), _LONGEST_WAIT)


def _run(job: dict[str, Any], child_ended: int) -> dict[str, Any]:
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
    output = _Output(job["output_bytes"], job["vital"])
    with leader.stdout as pipe:
        try:
            limit, seen = _watch(job, leader, child_ended, output)
        finally:
            code = _end_all(leader)
        while select.select([pipe], [], [], 0)[0] and output.read_from(pipe.fileno()):
            pass
    seconds = max(_reaped_seconds() - before, 0 if _LINUX else seen)  # only on Linux are orphans reaped here
    return {"exit_code": code, "seconds": seconds, "output": output.text(), "limit": limit}


def main() -> None:
    if _LINUX:
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    child_ended, wake = os.pipe()
    os.set_blocking(wake, False)
    signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # a crash must leave nothing among the user's problems
    for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
        signal.signal(number, lambda *_: sys.exit())
    # A killed prover cannot remove its own temporary files.
    with tempfile.TemporaryDirectory(prefix="slicewise-") as scratch, suppress(BrokenPipeError):
        os.environ["TMPDIR"] = scratch
        with open(sys.stdout.fileno(), "w", buffering=1, closefd=False) as replies:
            for line in sys.stdin:
                print(json.dumps(_run(json.loads(line), child_ended)), file=replies)


if __name__ == "__main__":
    main()
