"""The text of a problem file, and where its includes lie."""

import codecs
import gzip
import os
import re
import sys
import zlib
from contextlib import nullcontext
from functools import cache
from pathlib import Path

from slicewise.optimizer.errors import InputError

MAX_FILE_BYTES = 2**30
SMT_SUFFIX = ".smt2"
_OPEN_FILES = ("/dev/stdin", "/dev/fd/", "/proc/")
_SMT_START = re.compile(rb"\s*[(;]")  # as no TPTP file does


def is_smtlib(text: bytes) -> bool:
    return bool(_SMT_START.match(text))


def normalised(stored: bytes) -> tuple[bytes, bool]:
    """Without a byte-order mark and with one kind of line end; and whether a prover can read it as it was stored."""
    text = stored.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")
    bare_returns = b"\r" in text
    return text.replace(b"\r", b"\n") if bare_returns else text, not (
        bare_returns or stored.startswith(codecs.BOM_UTF8)
    )


def read_problem_text(path: Path) -> tuple[bytes, bool]:
    """As `normalised`. The size is checked before anything is kept in memory."""
    packed = path.suffix.lower() == ".gz"
    try:
        size = path.stat().st_size
        with gzip.open(path) if packed else path.open("rb") as file:
            size = file.seek(MAX_FILE_BYTES + 1) if packed else size  # seeking stops at the end
            if size > MAX_FILE_BYTES:
                raise InputError(
                    f"{path}: {'unpacks to more' if packed else 'larger'} than the limit of {MAX_FILE_BYTES} bytes"
                )
            if packed:
                file.seek(0)
            text, plain = normalised(file.read())
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', None) or error}") from error
    if text.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8")
    return text, plain and not packed


def is_stream(path: Path) -> bool:
    """Whether only this process can read it, and perhaps only once: `-`, a pipe, or a name for an open file."""
    if str(path) == "-" or (path.exists() and not path.is_file() and not path.is_dir()):
        return True
    while not (named := os.path.abspath(path).startswith(_OPEN_FILES)) and path.is_file() and path.is_symlink():
        path = path.parent / path.readlink()
    return named


@cache  # the quick way of `prove` may have read it already
def read_stream(path: Path) -> tuple[Path, bytes]:
    """Its content, and a name for it in the working directory, where its includes are sought."""
    with nullcontext(sys.stdin.buffer) if str(path) == "-" else path.open("rb") as stream:
        content = stream.read(MAX_FILE_BYTES + 1)
    if len(content) > MAX_FILE_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_FILE_BYTES} bytes")
    return Path.cwd() / "stdin", content


def find_include(name: str, including: Path, problem: Path, library: str | None) -> Path:
    """The folder that holds it: the including file's, `$TPTP`, or the nearest one above the problem."""
    for folder in (including.parent, *([Path(library).absolute()] if library else []), *problem.parents):
        if os.path.isfile(folder / name):
            return folder
    raise InputError(f"include {name!r} not found; set TPTP to the folder that holds it")
