"""Files that several processes share."""

import fcntl
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def file_lock(path: Path, mode: int) -> Iterator[bool]:
    """Holds an `flock` on a file, and yields whether it got it. The lock is released if the process dies."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        try:
            fcntl.flock(file, mode)
            taken = True
        except BlockingIOError:
            taken = False
        yield taken


def is_file_locked(path: Path) -> bool:
    """Whether some process holds an exclusive `flock` on a file. This creates and writes nothing."""
    try:
        with path.open() as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except (FileNotFoundError, PermissionError):
        pass
    return False


def replace_file(path: Path, content: bytes, executable: bool = False) -> None:
    """Writes a file atomically: a full disk or a crash leaves the old one, and no reader sees half of the new one."""
    if path.exists() and not path.is_file():  # a device or a pipe
        path.write_bytes(content)
        return
    path = path.resolve()
    draft = path.with_name(f".{uuid.uuid4().hex}")
    mode = 0o777 if executable else 0o666
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(content)
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        draft.unlink(missing_ok=True)
