"""Finding, metering and ending the descendants of a supervisor. Its one argument is the name of the platform."""

import os
import resource
import signal
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress

LINUX = sys.argv[1:] == ["linux"]
if not LINUX:
    import psutil

_TICKS_PER_SECOND = os.sysconf("SC_CLK_TCK")
_PAGE_BYTES = os.sysconf("SC_PAGE_SIZE")


def children(pid: int) -> list[int]:
    """On Linux, the ids of a process's children. Those of one thread are listed from the oldest to the newest."""
    found: list[bytes] = []
    with suppress(OSError):
        for thread in os.listdir(f"/proc/{pid}/task"):
            with suppress(OSError), open(f"/proc/{pid}/task/{thread}/children", "rb", buffering=0) as listing:
                found += listing.read().split()
    return list(map(int, found))


def descendants(pid: int) -> Iterator[int]:
    """Yields the ids of all descendants, parents first.

    On Linux a supervisor adopts orphans, so even one that leaves its process group or session is found.
    """
    if not LINUX:  # orphans are missed here, and only killing the process group reaches them
        yield from (process.pid for process in psutil.Process(pid).children(recursive=True))
        return
    for child in children(pid):
        yield child
        yield from descendants(child)


def status_fields(pid: int) -> list[bytes]:
    """On Linux, the fields of /proc/PID/stat from the third on."""
    with open(f"/proc/{pid}/stat", "rb", buffering=0) as stat:
        return stat.read().rpartition(b")")[2].split()


def own_seconds(pid: int) -> float:
    """On Linux, the CPU time of a process that has not been reaped. It is finer than the ticks in /proc."""
    return time.clock_gettime(~pid << 3 | 2)  # the clock that clock_getcpuclockid(pid) gives


def reaped_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def usage_of(pids: Iterable[int]) -> tuple[float, int]:
    """The CPU seconds and resident bytes of these processes. The seconds include children that they have reaped."""
    seconds = 0.0
    resident = 0
    for pid in pids:
        if not LINUX:
            with suppress(psutil.Error):
                process = psutil.Process(pid)
                seconds += sum(process.cpu_times()[:4])
                resident += process.memory_info().rss
            continue
        with suppress(OSError):
            fields = status_fields(pid)
            seconds += (int(fields[13]) + int(fields[14])) / _TICKS_PER_SECOND  # cutime and cstime
            resident += int(fields[21]) * _PAGE_BYTES
            seconds += own_seconds(pid)
    return seconds, resident


def total_usage() -> tuple[float, int]:
    return usage_of(descendants(os.getpid()))


def end_all(leader: subprocess.Popen[bytes]) -> int:
    """Kills and reaps every descendant. Returns the leader's exit code."""

    def kill() -> None:
        for pid in list(descendants(os.getpid())):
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
