"""A small process that runs provers one at a time, under limits.

`jobs.Supervisors` starts it as a script, with the name of the platform as its argument. On Linux it uses only the
standard library, and elsewhere also psutil. Each line on stdin is a `Job` as JSON, with `memory_mb` added, and each
line on stdout is the reply: the fields of `Finished`, or `unstarted` with an error message.

Stdin closes however the parent process dies. The supervisor then kills the prover and all its descendants.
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

_LINUX = sys.argv[1:] == ["linux"]
if not _LINUX:
    import psutil

_PR_SET_CHILD_SUBREAPER = 36
_TICKS_PER_SECOND = os.sysconf("SC_CLK_TCK")
_PAGE_BYTES = os.sysconf("SC_PAGE_SIZE")
# A prover with several processes may use this many CPU seconds in a second, so its usage is polled that much sooner.
_CORES = min(os.cpu_count() or 1, 8)
_SHORTEST_WAIT = 0.001
_LONGEST_WAIT = 0.05
_LINE_BYTES = 256  # the assumed length of a line that must be kept
_MOST_RESCUED = 1000  # lines from the middle of long output


def _descendants(pid: int) -> Iterator[int]:
    """Yields the ids of all descendants, parents first.

    On Linux this process adopts orphans, so even one that leaves its process group or session is found.
    """
    if not _LINUX:  # orphans are missed here, and only killing the process group reaches them
        yield from (process.pid for process in psutil.Process(pid).children(recursive=True))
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
    """The CPU seconds and resident bytes of all descendants. The seconds include children that they have reaped."""
    seconds = 0.0
    resident = 0
    for pid in _descendants(os.getpid()):
        if not _LINUX:
            with suppress(psutil.Error):
                process = psutil.Process(pid)
                seconds += sum(process.cpu_times()[:4])
                resident += process.memory_info().rss
            continue
        with suppress(OSError), open(f"/proc/{pid}/stat", "rb", buffering=0) as stat:
            fields = stat.read().rpartition(b")")[2].split()
            seconds += (int(fields[13]) + int(fields[14])) / _TICKS_PER_SECOND  # cutime and cstime
            resident += int(fields[21]) * _PAGE_BYTES
            seconds += time.clock_gettime(~pid << 3 | 2)  # clock_getcpuclockid(pid): finer than the ticks in `stat`
    return seconds, resident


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
    """Keeps the first and last `cap / 2` bytes of a stream, and the lines between them that match `keep`."""

    def __init__(self, cap: int, keep: str | None) -> None:
        self._half = cap // 2
        self._keep = re.compile(keep.encode(), re.MULTILINE) if keep else None
        self._kept = bytearray()
        self._rescued: list[bytes] = []

    def _drop_middle(self) -> None:
        kept = self._kept
        stop = len(kept) - self._half
        if self._keep and stop > self._half:
            # The search reaches a little past both cuts, to find a line that crosses one.
            for match in self._keep.finditer(kept, max(self._half - _LINE_BYTES, 0), stop + _LINE_BYTES):
                line = kept[kept.rfind(b"\n", 0, match.start()) + 1 : match.start() + _LINE_BYTES].partition(b"\n")[0]
                self._rescued = [*self._rescued[-_MOST_RESCUED:], b"\n%b\n" % bytes(line[-2 * _LINE_BYTES :])]
        del kept[self._half : -self._half]

    def read_from(self, pipe: int) -> bool:
        """Reads one chunk. Returns False at the end of the stream."""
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
    """Collects output until the prover ends or reaches a limit. Returns that limit and the last polled CPU seconds.

    `child_ended` is a pipe that becomes readable on SIGCHLD.
    """
    assert leader.stdout
    pipe = leader.stdout.fileno()
    watched = [sys.stdin.fileno(), child_ended, pipe]
    started = time.monotonic()
    next_poll = started + min(job["cpu_seconds"] / _CORES, _LONGEST_WAIT)
    seconds = 0.0
    while True:
        ready = select.select(watched, [], [], max(next_poll - time.monotonic(), 0))[0]
        if sys.stdin.fileno() in ready:  # no job is sent during a run, so the parent has closed it
            sys.exit()
        if child_ended in ready and os.read(child_ended, 4096) and leader.poll() is not None:
            return None, seconds
        if pipe in ready and not output.read_from(pipe):
            watched.remove(pipe)
        if (now := time.monotonic()) >= next_poll:
            seconds, memory = _live_usage()
            if seconds >= job["cpu_seconds"]:
                return "cpu", seconds
            if memory > job["memory_mb"] * 2**20:
                return "memory", seconds
            if now - started > job["wall_seconds"]:
                return "wall", seconds
            left = min((job["cpu_seconds"] - seconds) / _CORES, started + job["wall_seconds"] - now)
            next_poll = now + min(max(left, _SHORTEST_WAIT), _LONGEST_WAIT)


def _run(job: dict[str, Any], child_ended: int) -> dict[str, Any]:
    before = _reaped_seconds()
    os.environ["TPTP"] = job["folder"]
    try:
        leader = subprocess.Popen(
            job["command"],
            cwd=job["folder"],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            process_group=0,  # not a new session, which makes the supervisor wake late more often
        )
    except OSError as error:
        return {"unstarted": str(error)}
    assert leader.stdout
    output = _Output(job["output_bytes"], job["keep"])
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
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # a crash must leave no core file among the problems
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
