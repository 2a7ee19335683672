"""Running commands under limits. Each runs below a supervisor process, whose program is `supervisor.py`."""

import json
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from queue import SimpleQueue
from typing import Literal, Self

from slicewise.optimizer.errors import SlicewiseError

OUTPUT_BYTES = 2**16
# The default wall-clock limit only has to stop a prover that sleeps, so it leaves room for a busy machine.
_WALL_FACTOR = 5
_WALL_GRACE_SECONDS = 2.0


@dataclass(frozen=True)
class Job:
    """A command to run, and its limits."""

    command: Sequence[str]
    folder: Path  # the working directory and $TPTP
    cpu_seconds: float
    output_bytes: int = OUTPUT_BYTES  # of longer output, only the start and the end are kept
    wall_seconds: float | None = None  # default: _WALL_FACTOR * cpu_seconds + _WALL_GRACE_SECONDS
    keep: str | None = None  # a pattern for lines that are kept even from the middle of long output


@dataclass(frozen=True)
class Finished:
    """How a job ended."""

    exit_code: int  # negative for a signal
    seconds: float  # CPU time of the prover and all its descendants
    output: str  # stdout and stderr together
    limit: Literal["cpu", "wall", "memory"] | None = None  # the limit that ended it, if one did
    starved: bool = False  # the wall clock ended it after little CPU time, as when a job is suspended


class Supervisors:
    """A pool of supervisor processes that run jobs, each with `memory_mb` of memory.

    Threads may share it, and it grows to one supervisor for each concurrent job. It is a context manager that kills
    what still runs when it closes.
    """

    def __init__(self, memory_mb: int = 4096, platform: str = sys.platform) -> None:
        script = str(Path(__file__).with_name("supervisor.py"))
        self._command = [sys.executable, *(["-I", "-S"] if platform == "linux" else ["-P"]), script, platform]
        self._memory_mb = memory_mb
        self._idle: SimpleQueue[subprocess.Popen[bytes]] = SimpleQueue()
        self._all: list[subprocess.Popen[bytes]] = []
        self._lock = threading.Lock()
        self._closed = False

    def _take(self) -> subprocess.Popen[bytes]:
        """An idle supervisor, or a new one."""
        with self._lock:
            if self._closed:
                raise SlicewiseError("the run was interrupted")
            if not self._idle.empty():
                return self._idle.get()
            # In a session of its own it survives a signal to our process group, and can then kill its prover.
            pipe = subprocess.PIPE
            self._all.append(subprocess.Popen(self._command, stdin=pipe, stdout=pipe, start_new_session=True))
            return self._all[-1]

    def run(self, job: Job) -> Finished:
        """Runs a job to its end. Raises `SlicewiseError` if it cannot start, or if the pool closes meanwhile."""
        wall_seconds = job.wall_seconds or _WALL_FACTOR * job.cpu_seconds + _WALL_GRACE_SECONDS
        request = vars(job) | {"folder": str(job.folder), "wall_seconds": wall_seconds, "memory_mb": self._memory_mb}
        supervisor = self._take()
        assert supervisor.stdin and supervisor.stdout
        try:
            supervisor.stdin.write(json.dumps(request).encode() + b"\n")
            supervisor.stdin.flush()
            reply = json.loads(supervisor.stdout.readline())
        except (OSError, ValueError) as error:
            raise SlicewiseError("a run was interrupted: its supervisor ended") from error
        self._idle.put(supervisor)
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
