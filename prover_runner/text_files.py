"""The small text files that users write: lists of problems or strategies, and prover descriptions."""

import gzip
import zlib
from pathlib import Path
from typing import Any

from slicewise.optimizer.errors import InputError


def read_text(path: Path) -> str:
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig", errors="surrogateescape") as file:
            text: str = file.read()
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', None) or error}") from error
    if "\0" in text:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8")
    return text


def read_entries(path: Path) -> list[tuple[int, str]]:
    """The numbered lines that are neither empty nor comments."""
    lines = enumerate((line.strip() for line in read_text(path).splitlines()), start=1)
    return [(number, line) for number, line in lines if line and not line.startswith(("#", "%"))]
