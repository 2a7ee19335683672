"""The small text files that users write: lists of problems or strategies, and prover descriptions."""

from pathlib import Path

from optimizer.errors import InputError


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig", errors="surrogateescape")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error


def read_entries(path: Path) -> list[tuple[int, str]]:
    """The numbered lines that are neither empty nor comments."""
    text = read_text(path)
    if "\0" in text:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8")
    lines = enumerate((line.strip() for line in text.splitlines()), start=1)
    return [(number, line) for number, line in lines if line and not line.startswith(("#", "%"))]
