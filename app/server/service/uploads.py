"""Sets of problems that clients have uploaded. Each is a folder that appears only when it is whole and screened."""

import gzip
import json
import lzma
import os
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import IO, Any

from slicewise.app.store.creation import is_name
from slicewise.optimizer.errors import InputError, NotFoundError, TakenError, TooLargeError
from slicewise.prover_runner.problems.files import read_problem_text
from slicewise.prover_runner.problems.sets.discovery import is_problem
from slicewise.prover_runner.problems.untrusted import ConfinedReader, UnsafeError, check_relative, screen

MOST_FILES = 100_000
_SUMMARY = ".summary.json"
_TARS = (".tar", ".tar.gz", ".tgz", ".tar.xz", ".tar.bz2")
_BROKEN = (
    tarfile.TarError,
    zipfile.BadZipFile,
    OSError,
    lzma.LZMAError,
    zlib.error,
    EOFError,
    RuntimeError,
    ValueError,
)

Named = tuple[str, IO[bytes]]


def _members(name: str, file: IO[bytes]) -> Iterator[tuple[str, IO[bytes] | None, int]]:
    """Yields the entries of an archive, or else the file itself.

    Each is a name, the content (None for a link), and the bytes that must be unpacked even to skip the entry.
    """
    if name.lower().endswith(".zip"):
        with zipfile.ZipFile(file) as archive:
            yield from ((entry.filename, archive.open(entry), 0) for entry in archive.infolist() if not entry.is_dir())
    elif name.lower().endswith(_TARS):
        with tarfile.open(fileobj=file, mode="r|*") as tar:
            for entry in (entry for entry in tar if not entry.isdir()):
                yield entry.name, tar.extractfile(entry) if entry.isfile() else None, entry.size
    else:
        yield name, file, 0


def _unreadable(folder: Path, problems: Iterable[Path]) -> dict[Path, str]:
    reader, causes = ConfinedReader(folder), {}
    for path in problems:
        try:
            reader.read(path)
        except UnsafeError as error:
            raise UnsafeError(f"{path.relative_to(folder)}: {error}") from error
        except InputError as error:
            causes[path] = str(error)
    return causes


def _screened(folder: Path, links: Iterable[Path]) -> dict[str, Any]:
    """Screens the files and returns the set's summary. Unreadable ones are deleted, so no prover sees them."""
    skipped = dict.fromkeys(links, "links are not followed")
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    for path in files:
        try:
            screen(read_problem_text(path)[0])
        except UnsafeError as error:
            raise UnsafeError(f"{path.relative_to(folder)}: {error}") from error
        except InputError as error:
            skipped[path] = str(error)
            path.unlink()
    problems = [path for path in files if is_problem(path.name) and path not in skipped]
    # A problem may include one that is removed, and would then look for it outside the set.
    while unreadable := _unreadable(folder, problems):
        skipped |= unreadable
        problems = [path for path in problems if path not in unreadable]
        for path in unreadable:
            path.unlink()
    causes = [
        {"path": str(path.relative_to(folder)), "cause": cause.replace(f"{path}: ", "").replace(f"{folder}/", "")}
        for path, cause in skipped.items()
    ]
    if not problems:
        first = f"; {causes[0]['path']}: {causes[0]['cause']}" if causes else ""
        raise InputError(f"the upload holds no problem that can be read{first}")
    return {"problems": len(problems), "skipped": causes}


class Uploads:
    """The uploaded sets in the folder `root`. Each may unpack to `limit_bytes`."""

    def __init__(self, root: Path, limit_bytes: int) -> None:
        self._root, self.limit_bytes = root, limit_bytes
        self._reader = lru_cache(maxsize=8)(lambda folder, _: ConfinedReader(folder))

    def folder(self, name: str) -> Path:
        if not (is_name(name) and os.path.isdir(self._root / name)):
            raise NotFoundError(f"no set of problems is named {name!r}")
        return self._root / name

    def name_of(self, library: str | None) -> str | None:
        return Path(library).name if library and Path(library).parent == self._root else None

    def reader(self, name: str | None) -> tuple[ConfinedReader, Path]:
        """Returns a reader for a posted problem that may include files of this set, and a path to read it under."""
        folder = self.folder(name) if name else None
        return self._reader(folder, folder and folder.stat().st_ctime_ns), (folder or Path("/")) / ".posted"

    def summary(self, name: str) -> dict[str, Any]:
        return {"name": name, **json.loads((self.folder(name) / _SUMMARY).read_bytes())}

    def summaries(self) -> list[dict[str, Any]]:
        return [self.summary(path.parent.name) for path in sorted(self._root.glob(f"[!.]*/{_SUMMARY}"))]

    def _unpack(self, files: Iterable[Named], folder: Path) -> list[Path]:
        """Writes the files and the contents of archives to `folder`. Returns the links, which are left out."""
        room, count = self.limit_bytes, 0
        links: list[Path] = []
        for name, file, size in (member for upload in files for member in _members(*upload)):
            check_relative(name)
            hidden = any(part.startswith(".") or part == "__MACOSX" for part in PurePosixPath(name).parts)
            content = b""
            if file and not hidden and size <= room:
                content = (gzip.GzipFile(fileobj=file) if name.lower().endswith(".gz") else file).read(room + 1)
            room, count = room - max(len(content), size), count + 1
            if room < 0 or count > MOST_FILES:
                raise TooLargeError(f"an upload may unpack to {self.limit_bytes} bytes in {MOST_FILES} files")
            if hidden or not file:
                links += [folder / name] * (not hidden)
                continue
            path = folder / (name[:-3] if name.lower().endswith(".gz") else name)
            if path.suffix.lower() == ".gz":
                raise InputError(f"{name}: it is compressed twice")
            try:
                path.parent.mkdir(parents=True, exist_ok=True)
                with path.open("xb") as stored:
                    stored.write(content)
            except (FileExistsError, NotADirectoryError) as error:
                raise InputError(f"{name}: the upload has two things with this path") from error
            except OSError as error:
                raise InputError(f"{name[:200]}: {error.strerror}") from error
        return links

    def add(self, name: str, files: Iterable[Named]) -> dict[str, Any]:
        if not is_name(name):
            raise InputError(
                "a name has up to 100 letters, digits, blanks and . _ + -, and starts with a letter or digit"
            )
        taken = TakenError(f"a set of problems named {name!r} exists")
        if (self._root / name).exists():
            raise taken
        self._root.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self._root, prefix=".") as scratch:
            (draft := Path(scratch, "set")).mkdir()
            try:
                links = self._unpack(files, draft)
            except _BROKEN as error:
                raise InputError(f"an archive cannot be read: {error}") from error
            (draft / _SUMMARY).write_text(json.dumps(_screened(draft, links)))
            try:
                draft.rename(self._root / name)
            except OSError as error:
                raise taken from error
        return self.summary(name)

    def remove(self, name: str) -> None:
        folder = self.folder(name)
        with tempfile.TemporaryDirectory(dir=self._root, prefix=".") as scratch:
            folder.rename(Path(scratch, "set"))
