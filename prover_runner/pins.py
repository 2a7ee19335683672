"""Noticing that a problem or a prover has changed on disk, so that no run is credited to the wrong content."""

import os
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from slicewise.optimizer.errors import ChangedError, InputError, SlicewiseError

_PATIENCE_SECONDS = 10.0  # a build or a sync may take a file away for a moment

_ATTEMPTS = 3

Result = TypeVar("Result")
Stamp = tuple[tuple[int, int, int], ...] | None  # None if a file is missing


def stamp_of(*paths: Path) -> Stamp:
    """Differs whenever one of the files has been written, moved or replaced."""
    try:
        return tuple((stat.st_ino, stat.st_size, stat.st_ctime_ns) for stat in map(os.stat, paths))
    except OSError:
        return None


class Pin:
    """Files and the hash that they had. `stamp` must be from before they were read, and `rehash` hashes them anew."""

    def __init__(self, paths: Sequence[Path], stamp: Stamp, digest: bytes, rehash: Callable[[], bytes]) -> None:
        self.paths, self.digest = paths, digest
        self._stamp, self._rehash = stamp, rehash

    def stamp(self) -> Stamp:
        return stamp_of(*self.paths)

    def await_original(self) -> Stamp:
        """The files' stamp, once they have their original content. Raises if they do not get it back soon."""
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while (stamp := self.stamp()) != self._stamp:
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


def while_unchanged(
    pins: Sequence[Pin], work: Callable[[], Result], discard: Callable[[], object] = lambda: None
) -> Result:
    """Does the work again, after `discard`, if one of the files was touched while it lasted."""
    for _ in range(_ATTEMPTS):
        stamps = [pin.await_original() for pin in pins]
        try:
            result = work()
        except SlicewiseError:
            if stamps == [pin.stamp() for pin in pins]:
                raise
        else:
            if stamps == [pin.stamp() for pin in pins]:
                return result
        discard()
    raise ChangedError(
        f"one of these files keeps changing: {', '.join(str(path) for pin in pins for path in pin.paths)}"
    )
