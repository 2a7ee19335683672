"""Spreading independent computations over processes."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from typing import Any, TypeVar

Input = TypeVar("Input")
Output = TypeVar("Output")
_adopted: list[Callable[[Any], Any]] = []  # in a child process, the function that it applies to each case


def follow_parent() -> None:
    """Makes a child process end with its parent, however that dies, and leaves interrupts to the parent."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


def _adopt(work: Callable[[Any], Any]) -> None:
    follow_parent()
    _adopted.append(work)


def _do(case: Any) -> Any:
    return _adopted[0](case)


def in_processes(work: Callable[[Input], Output], cases: Sequence[Input], jobs: int) -> Iterator[tuple[Input, Output]]:
    """Yields each case with `work(case)`, as they finish. `work` is pickled only once for each process."""
    if min(jobs, len(cases)) <= 1:
        yield from ((case, work(case)) for case in cases)
        return
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(min(jobs, len(cases)), context, _adopt, (work,)) as workers:
        try:
            futures = {workers.submit(_do, case): case for case in cases}
            for future in as_completed(futures):
                yield futures[future], future.result()
        except BaseException:  # a case may take minutes, which an interrupt must not wait for
            for worker in multiprocessing.active_children():
                worker.terminate()
            raise
