"""Running commands under limits. Each runs below a supervisor process, whose program is `supervisor.py`."""

import json
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

from slicewise.optimizer.errors import SlicewiseError

OUTPUT_BYTES = 2**16
# The default wall-clock limit only has to stop a prover that sleeps, so it leaves room for a busy machine.
_WALL_FACTOR = 5
_WALL_GRACE_SECONDS = 2.0


_START = "import sys; sys.path.append(sys.argv.pop(1)); from {0}.supervisor import main; main()"


def _wall_limit(cpu_seconds: float) -> float:
    return _WALL_FACTOR * cpu_seconds + _WALL_GRACE_SECONDS


@dataclass(frozen=True)
class Fork:
    """How to make a run by forking a prover that has already parsed the problem. The parent reads lines from stdin."""

    parent: Sequence[str]  # its command, with the problem
    greeting: str  # a line that it answers with `ready`, once it has parsed
    ready: str
    request: str  # the line on which it forks this run
    parsing_seconds: float = 0.0  # the CPU limit of the parent's start
    parsing_wall_seconds: float | None = None  # with a default as in `Job`
    covers_run: bool = False  # whether those limits are for the parent's start and the run together
    version: str = ""  # a parent serves later jobs only while this stays the same


@dataclass(frozen=True)
class Job:
    """A command to run, and its limits."""

    command: Sequence[str]
    folder: Path  # the working directory and $TPTP
    cpu_seconds: float
    output_bytes: int = OUTPUT_BYTES  # of longer output, only the start and the end are kept
    wall_seconds: float | None = None  # default: _WALL_FACTOR * cpu_seconds + _WALL_GRACE_SECONDS
    keep: str | None = None  # a pattern for lines that are kept even from the middle of long output
    printing_seconds: float = 0.0  # granted beyond the time limits once a line matches `keep`, to finish the output
    fork: Fork | None = None  # used instead of `command`, unless the system or the prover cannot fork runs


@dataclass(frozen=True)
class Finished:
    """How a job ended."""

    exit_code: int  # negative for a signal
    seconds: float  # CPU time of the prover and all its descendants
    output: str  # stdout and stderr together
    limit: Literal["cpu", "wall", "memory"] | None = None  # the limit that ended it, if one did
    starved: bool = False  # the wall clock ended it after little CPU time, as when a job is suspended
    parsing: float = 0.0  # the CPU time of starting a parent for this job, which is not in `seconds`
    parent_refused: bool = False  # the parent ended by itself, so this was a plain run

    @property
    def was_parsing(self) -> bool:
        """Whether a limit stopped the parent, so that the run never began."""
        return self.limit is not None and not self.seconds and self.parsing > 0


class Supervisors:
    """A pool of supervisor processes that run jobs, each with `memory_mb` of memory.

    Threads may share it, and it grows to one supervisor for each concurrent job. It is a context manager that kills
    what still runs when it closes.
    """

    def __init__(self, memory_mb: int = 4096, platform: str = sys.platform) -> None:
        flags = ["-I", "-S"] if platform == "linux" else ["-P"]
        self._command = [
            sys.executable,
            *flags,
            "-c",
            _START.format(__package__),
            str(Path(__file__).parents[3]),
            platform,
        ]
        self._memory_mb = memory_mb
        self._idle: dict[subprocess.Popen[bytes], int] = {}  # with the thread that last used each
        self._all: list[subprocess.Popen[bytes]] = []
        self._lock = threading.Lock()
        self._closed = False

    def start(self, count: int) -> None:
        """Returns when at least so many supervisors are idle, so that jobs start at once."""
        with self._lock:
            self._start(count)

    def _start(self, count: int) -> None:
        if self._closed:
            raise SlicewiseError("the run was interrupted")
        # In a session of its own each survives a signal to our process group, and can then kill its prover.
        pipe, known = subprocess.PIPE, len(self._all)
        for _ in range(count - len(self._idle)):
            self._all.append(subprocess.Popen(self._command, stdin=pipe, stdout=pipe, start_new_session=True))
        for supervisor in self._all[known:]:
            assert supervisor.stdout
            supervisor.stdout.readline()
            self._idle[supervisor] = 0

    def _take(self) -> subprocess.Popen[bytes]:
        """An idle supervisor, or a new one. A thread gets its last one again, which may hold its parsed problem."""
        with self._lock:
            self._start(1)
            thread = threading.get_ident()
            supervisor = max(self._idle, key=lambda idle: self._idle[idle] == thread)
            del self._idle[supervisor]
            return supervisor

    def run(self, job: Job) -> Finished:
        """Runs a job to its end. Raises `SlicewiseError` if it cannot start, or if the pool closes meanwhile."""
        wall_seconds = job.wall_seconds or _wall_limit(job.cpu_seconds)
        request = vars(job) | {"folder": str(job.folder), "wall_seconds": wall_seconds, "memory_mb": self._memory_mb}
        if job.fork:
            parsing_wall_seconds = job.fork.parsing_wall_seconds or _wall_limit(job.fork.parsing_seconds)
            request["fork"] = vars(job.fork) | {"parsing_wall_seconds": parsing_wall_seconds}
        supervisor = self._take()
        assert supervisor.stdin and supervisor.stdout
        try:
            supervisor.stdin.write(json.dumps(request).encode() + b"\n")
            supervisor.stdin.flush()
            reply = json.loads(supervisor.stdout.readline())
        except (OSError, ValueError) as error:
            raise SlicewiseError("a run was interrupted: its supervisor ended") from error
        with self._lock:
            self._idle[supervisor] = threading.get_ident()
        if "unstarted" in reply:
            raise SlicewiseError(f"cannot start {job.command[0]}: {reply['unstarted']}")
        return Finished(**reply, starved=reply["limit"] == "wall" and _WALL_FACTOR * reply["seconds"] < wall_seconds)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._closed = True
        for supervisor in self._all:
            assert supervisor.stdin
            with suppress(BrokenPipeError):
                supervisor.stdin.close()
        for supervisor in self._all:
            assert supervisor.stdout
            supervisor.wait()
            supervisor.stdout.close()
