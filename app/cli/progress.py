"""Progress on stderr."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Self

from rich.console import Console
from rich.progress import (
    BarColumn,
    Progress,
    TaskID,
    TaskProgressColumn,
    TextColumn,
    TimeElapsedColumn,
    TimeRemainingColumn,
)

from slicewise.app.system.progress import Watcher
from slicewise.app.system.text import printable

_SECONDS_BETWEEN_LINES = 10


class TerminalWatcher(Watcher):
    """A bar on a terminal, and a line now and then in a log."""

    def __init__(self) -> None:
        self._console = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)
        self._bars = Progress(
            TextColumn("{task.description}"),
            BarColumn(bar_width=20),
            TaskProgressColumn(),
            TimeRemainingColumn(),
            TextColumn("{task.fields[detail]}"),
            console=self._console,
            transient=True,
            refresh_per_second=2,
            redirect_stdout=False,
            disable=not self._console.is_terminal,
        )
        self._task: TaskID | None = None
        self._stage, self._total, self._shown = "", 1.0, 0.0

    def say(self, message: str) -> None:
        self._console.print(printable(message))

    def begin(self, stage: str, total: float) -> None:
        if self._task is not None:
            self._bars.remove_task(self._task)
        self._task = self._bars.add_task(stage, total=total, detail="")
        self._stage, self._total, self._shown = stage, total, time.monotonic()

    def update(self, done: float, detail: str = "") -> None:
        if self._console.is_terminal and self._task is not None:
            self._bars.update(self._task, completed=done, detail=detail)
        elif time.monotonic() - self._shown > _SECONDS_BETWEEN_LINES:
            self._shown = time.monotonic()
            self.say(f"{self._stage}: {done / self._total:.0%} {detail}")

    def __enter__(self) -> Self:
        self._bars.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._console.is_terminal:
            self._bars.stop()


@contextmanager
def busy(stage: str) -> Iterator[None]:
    """Shows the elapsed time of work that has no steps to count."""
    with Progress(
        TextColumn(stage),
        BarColumn(bar_width=20),
        TimeElapsedColumn(),
        console=(console := Console(stderr=True)),
        transient=True,
        redirect_stdout=False,
        disable=not console.is_terminal,
    ) as bars:
        bars.add_task(stage, total=None)
        yield
