"""Cutting a problem for `prove`. That needs NumPy and Numba, so a command loads them while its first slices run."""

import base64
import multiprocessing
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache, partial
from multiprocessing.connection import Connection
from typing import Any

from slicewise.app.system.parallel import follow_parent
from slicewise.optimizer.errors import SlicewiseError
from slicewise.optimizer.values import Cut
from slicewise.prover_runner.execution.cutting import Cutting, CuttingNow, Excerpts
from slicewise.prover_runner.problems.problem import Problem


@lru_cache(maxsize=8)
def loaded_cutter(ranker: str) -> Any:
    """`ranker` is a `Ranker`'s bytes in Base64. Returns its `Cutter`."""
    from slicewise.prover_runner.problems.axioms.cutter import Cutter  # noqa: PLC0415 (leaves the light path)

    return Cutter(base64.b64decode(ranker))


def _send_excerpts(pipe: Connection, ranker: str, cuts: Sequence[Cut], problem: Problem) -> None:
    follow_parent()
    try:
        pipe.send(loaded_cutter(ranker).excerpts(problem, cuts))
    except SlicewiseError:  # the prover has the whole problem, and will show what is wrong with it
        pipe.send({})


class _CuttingApart:
    def __init__(self, pipe: Connection) -> None:
        self._pipe = pipe

    def is_ready(self) -> bool:
        return self._pipe.poll()

    def excerpts(self, seconds: float) -> Excerpts | None:
        with suppress(EOFError):  # it was killed
            return self._pipe.recv() if self._pipe.poll(max(seconds, 0)) else None
        return {}


@contextmanager
def cutting_of(problem: Problem, ranker: str, cuts: Sequence[Cut], apart: bool) -> Iterator[Cutting]:
    """If `apart`, a fork of this process does the work. The caller must then have no other threads."""
    if not apart:
        yield CuttingNow(partial(loaded_cutter(ranker).excerpts, problem, cuts))
        return
    ours, theirs = multiprocessing.Pipe(duplex=False)
    process = multiprocessing.get_context("fork").Process(target=_send_excerpts, args=(theirs, ranker, cuts, problem))
    with ours:
        with theirs:
            process.start()
        try:
            yield _CuttingApart(ours)
        finally:
            process.kill()
            process.join()
