"""Starting a process for a supervisor, and watching it until it is done or reaches a limit."""

import os
import re
import select
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

_SHORTEST_WAIT = 0.001
_LONGEST_WAIT = 0.05
_LINE_BYTES = 256  # the assumed length of a line that must be kept
_MOST_RESCUED = 1000  # lines from the middle of long output


class Limits(NamedTuple):
    cpu_seconds: float
    wall_seconds: float
    memory_mb: int
    cores: int  # the CPU seconds that the process may use in a second; its usage is polled that much sooner
    printing_seconds: float = 0.0  # as in `Job`


class Output:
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

    def drain(self, pipe: int) -> None:
        """Reads what is waiting in the pipe."""
        while select.select([pipe], [], [], 0)[0] and self.read_from(pipe):
            pass

    def has_kept_line(self) -> bool:
        return bool(self._rescued or (self._keep and self._keep.search(self._kept)))

    def text(self) -> str:
        self._drop_middle()
        self._kept[self._half : self._half] = b"".join(self._rescued)
        return self._kept.decode(errors="replace")


def start(command: Sequence[str], folder: str, stdin: int = subprocess.DEVNULL) -> subprocess.Popen[bytes]:
    os.environ["TPTP"] = folder
    # A group, and not a new session, which makes the supervisor wake late more often.
    return subprocess.Popen(
        command, bufsize=0, cwd=folder, stdin=stdin, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, process_group=0
    )


def watch(
    pipe: int,
    output: Output,
    limits: Limits,
    usage: Callable[[], tuple[float, int]],
    alarm: int,
    is_done: Callable[[bool], bool],
) -> tuple[str | None, float]:
    """Collects output until the work is done or reaches a limit. Returns that limit and the last polled CPU seconds.

    `usage` gives the CPU seconds and resident bytes. `alarm` is a descriptor that becomes readable when a process ends,
    and `is_done` is told whether it has.
    """
    watched = [sys.stdin.fileno(), alarm, pipe]
    started = time.monotonic()
    next_poll = started + min(limits.cpu_seconds / limits.cores, limits.wall_seconds, _LONGEST_WAIT)
    seconds = 0.0
    while True:
        ready = select.select(watched, [], [], max(next_poll - time.monotonic(), 0))[0]
        if sys.stdin.fileno() in ready:  # no job is sent during a run, so the owner has closed it
            sys.exit()
        if pipe in ready and not output.read_from(pipe):
            watched.remove(pipe)
        if is_done(alarm in ready):
            return None, seconds
        if (now := time.monotonic()) >= next_poll:
            seconds, memory = usage()
            is_late = seconds >= limits.cpu_seconds or now - started > limits.wall_seconds
            if is_late and (more := limits.printing_seconds) and output.has_kept_line():
                limits = Limits(seconds + more, now - started + more, limits.memory_mb, limits.cores)
            if seconds >= limits.cpu_seconds:
                return "cpu", seconds
            if memory > limits.memory_mb * 2**20:
                return "memory", seconds
            if now - started > limits.wall_seconds:
                return "wall", seconds
            left = min((limits.cpu_seconds - seconds) / limits.cores, started + limits.wall_seconds - now)
            next_poll = now + min(max(left, _SHORTEST_WAIT), _LONGEST_WAIT)


def has_ended(process: subprocess.Popen[bytes], child_ended: int) -> bool:
    """Empties `child_ended`, a pipe that SIGCHLD has written to, and returns whether it was for this process."""
    os.read(child_ended, 4096)
    return process.poll() is not None
