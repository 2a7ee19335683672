"""Detects that a problem or a prover has changed on disk, so that no run is credited to the wrong content."""

import os
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from slicewise.optimizer.errors import ChangedError, InputError, SlicewiseError

_PATIENCE_SECONDS = 10.0  # a build or a sync may remove a file for a moment
_ATTEMPTS = 3

T = TypeVar("T")
Stamp = tuple[tuple[int, int, int], ...] | None  # (inode, size, ctime) of each file, or None if one is missing


def stamp_of(*paths: Path) -> Stamp:
    """Returns a cheap value that changes whenever one of the files is written, moved or replaced."""
    try:
        return tuple((stat.st_ino, stat.st_size, stat.st_ctime_ns) for stat in map(os.stat, paths))
    except OSError:
        return None


class Pin:
    """Some files, and the hash `digest` that their content must keep.

    `stamp` is their `stamp_of`, taken before they were read. `rehash` computes the hash again, and is called only when
    the stamp has changed.
    """

    def __init__(self, paths: Sequence[Path], stamp: Stamp, digest: bytes, rehash: Callable[[], bytes]) -> None:
        self.paths = paths
        self.digest = digest
        self._stamp = stamp
        self._rehash = rehash

    def await_original(self) -> Stamp:
        """Waits until the files have their original content, and returns their stamp. Raises `ChangedError` at 10 s."""
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while (stamp := stamp_of(*self.paths)) != self._stamp:
            with suppress(OSError, InputError):
                if stamp and self._rehash() == self.digest:
                    self._stamp = stamp
                    break
            if time.monotonic() > deadline:
                raise ChangedError(
                    f"{' or '.join(map(str, self.paths))} has {'changed' if stamp else 'gone'} while it was in use. "
                    "No run since then was kept; restore it, and `slicewise resume` continues a campaign"
                )
            time.sleep(0.2)
        return stamp


def while_unchanged(pins: Sequence[Pin], work: Callable[[], T], discard: Callable[[], object] = lambda: None) -> T:
    """Returns the result of a call of `work` during which none of the pinned files was touched.

    If one was, the result or `SlicewiseError` is dropped, `discard` is called, and the work is repeated. Raises
    `ChangedError` after three such attempts, or if a file does not get its original content back.
    """
    for _ in range(_ATTEMPTS):
        stamps = [pin.await_original() for pin in pins]
        try:
            result = work()
        except SlicewiseError:
            if stamps == [stamp_of(*pin.paths) for pin in pins]:
                raise
        else:
            if stamps == [stamp_of(*pin.paths) for pin in pins]:
                return result
        discard()
    paths = ", ".join(str(path) for pin in pins for path in pin.paths)
    raise ChangedError(f"one of these files keeps changing: {paths}")
