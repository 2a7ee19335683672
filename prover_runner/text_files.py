"""Reads the files that users supply, any of which may be gzipped, and reports failures as `InputError`."""

import gzip
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from slicewise.optimizer.errors import InputError

NOT_UTF8 = "not UTF-8 text; save it as UTF-8"


def is_gzipped(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


@contextmanager
def opened(path: Path, mode: str = "rb", **options: str) -> Iterator[Any]:
    """Like `open`, but unpacks a `.gz` file. A failure to open, read or unpack the file raises `InputError`."""
    opener: Any = gzip.open if is_gzipped(path) else open
    try:
        with opener(path, mode, **options) as file:
            yield file
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', None) or error}") from error


def read_text(path: Path) -> str:
    """Returns a UTF-8 file's text without its byte-order mark. NUL bytes, as in UTF-16, raise `InputError`."""
    with opened(path, "rt", encoding="utf-8-sig", errors="surrogateescape") as file:
        text: str = file.read()
    if "\0" in text:
        raise InputError(f"{path}: {NOT_UTF8}")
    return text


def read_entries(path: Path) -> list[tuple[int, str]]:
    """Returns (line number, stripped line) for each line that is neither empty nor a `#` or `%` comment."""
    lines = enumerate((line.strip() for line in read_text(path).splitlines()), start=1)
    return [(number, line) for number, line in lines if line and not line.startswith(("#", "%"))]
