"""The owner's side of the supervisors."""

import json
import os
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
# The wall-clock backstop is for a prover that sleeps, so it leaves room for a busy machine.
_WALL_FACTOR, _WALL_GRACE_SECONDS = 5, 2.0


@dataclass(frozen=True)
class Job:
    command: Sequence[str]
    folder: Path  # the working directory and $TPTP
    cpu_seconds: float
    output_bytes: int = OUTPUT_BYTES
    wall_seconds: float | None = None  # default: a backstop, far beyond the CPU limit
    vital: str | None = None  # a pattern for lines that are kept even where output is dropped


@dataclass(frozen=True)
class Finished:
    exit_code: int  # negative for a signal
    seconds: float  # CPU time of the prover and all its descendants
    output: str
    limit: Literal["cpu", "wall", "memory"] | None = None
    starved: bool = False  # the wall clock ended it after little CPU time, as when a job is suspended


class Supervisors:
    """Runs jobs under limits, one for each calling thread at a time. Closing it kills what still runs."""

    def __init__(self, memory_mb: int = 4096, platform: str = sys.platform) -> None:
        script = os.fspath(Path(__file__).with_name("supervisor.py"))
        self._command = [sys.executable, *(["-I", "-S"] if platform == "linux" else ["-P"]), script, platform]
        self._memory_bytes = memory_mb * 2**20
        self._idle: SimpleQueue[subprocess.Popen[bytes]] = SimpleQueue()
        self._all: list[subprocess.Popen[bytes]] = []
        self._lock = threading.Lock()
        self._closed = False

    def _take(self) -> subprocess.Popen[bytes]:
        with self._lock:
            if self._closed:
                raise SlicewiseError("the run was interrupted")
            if not self._idle.empty():
                return self._idle.get()
            # Its own session keeps it alive through a signal to the owner's group, so that it can clean up.
            pipe = subprocess.PIPE
            self._all.append(subprocess.Popen(self._command, stdin=pipe, stdout=pipe, start_new_session=True))
            return self._all[-1]

    def run(self, job: Job) -> Finished:
        wall_seconds = job.wall_seconds or _WALL_FACTOR * job.cpu_seconds + _WALL_GRACE_SECONDS
        request = {
            "command": job.command,
            "folder": os.fspath(job.folder),
            "environment": {"TPTP": os.fspath(job.folder)},
            "cpu_seconds": job.cpu_seconds,
            "wall_seconds": wall_seconds,
            "memory_bytes": self._memory_bytes,
            "output_bytes": job.output_bytes,
            "vital": job.vital,
        }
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
