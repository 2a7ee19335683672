"""Reads the raw text of a problem from a file or a stream, and locates its includes."""

import codecs
import os
import re
import sys
from contextlib import nullcontext
from functools import cache
from itertools import chain
from pathlib import Path

from slicewise.optimizer.errors import InputError
from slicewise.prover_runner.text_files import NOT_UTF8, is_gzipped, opened

MAX_FILE_BYTES = 2**30
MAX_DEPTH = 200_000  # of brackets
SMT_SUFFIX = ".smt2"
_OPEN_FILES = ("/dev/stdin", "/dev/fd/", "/proc/")
_SMT_START = re.compile(rb"\s*[(;]")  # no TPTP file starts with a bracket or a semicolon


def is_smtlib(text: bytes) -> bool:
    return bool(_SMT_START.match(text))


def read_problem_text(path: Path, content: bytes | None = None) -> tuple[bytes, bool]:
    """Returns the text of a file, or of `content` if given, and whether a prover can read it as it is stored.

    The text is unpacked, has no byte-order mark, and has LF line ends. Provers cope with CRLF, but not with gzip, a
    byte-order mark or a bare CR. The size limit is checked before the file is loaded into memory.
    """
    gzipped = content is None and is_gzipped(path)
    if content is None:
        with opened(path) as file:
            size = file.seek(MAX_FILE_BYTES + 1) if gzipped else path.stat().st_size  # gzip's seek stops at the end
            if size > MAX_FILE_BYTES:
                excess = "unpacks to more" if gzipped else "larger"
                raise InputError(f"{path}: {excess} than the limit of {MAX_FILE_BYTES} bytes")
            if gzipped:
                file.seek(0)
            content = file.read()
        if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            raise InputError(f"{path}: {NOT_UTF8}")
    text = content.removeprefix(codecs.BOM_UTF8)
    runs_as_is = not (gzipped or content.startswith(codecs.BOM_UTF8))
    if b"\r" not in text:
        return text, runs_as_is
    text = text.replace(b"\r\n", b"\n")
    return text.replace(b"\r", b"\n"), runs_as_is and b"\r" not in text


def is_stream(path: Path) -> bool:
    """Whether the path is `-`, a pipe, or a name for an open file, such as `/dev/stdin` or a link to it.

    A prover cannot open such a path, and it may be readable only once.
    """
    if str(path) == "-" or (path.exists() and not path.is_file() and not path.is_dir()):
        return True
    while not (named := os.path.abspath(path).startswith(_OPEN_FILES)) and path.is_file() and path.is_symlink():
        path = path.parent / path.readlink()
    return named


@cache  # a stream can be read only once, and `prove` may ask for it twice
def read_stream(path: Path) -> tuple[Path, bytes]:
    """Returns a stand-in path and the content. The path is in the working directory, where includes are sought."""
    with nullcontext(sys.stdin.buffer) if str(path) == "-" else path.open("rb") as stream:
        content = stream.read(MAX_FILE_BYTES + 1)
    if len(content) > MAX_FILE_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_FILE_BYTES} bytes")
    return Path.cwd() / "stdin", content


def take_stream(path: Path) -> tuple[Path, bytes]:
    """As `read_stream`, for the last time. A later call reads what the stream then holds."""
    try:
        return read_stream(path)
    finally:
        read_stream.cache_clear()


def find_include(name: str, including: Path, problem: Path, library: str | None) -> Path:
    """Returns the folder to which the include `name` is relative.

    It tries the including file's folder, then `library`, then each folder above the problem, nearest first.
    """
    libraries = [Path(library).absolute()] if library else []
    for folder in chain([including.parent], libraries, problem.parents):
        if os.path.isfile(folder / name):
            return folder
    raise InputError(f"include {name!r} not found; set TPTP to the folder that holds it")
