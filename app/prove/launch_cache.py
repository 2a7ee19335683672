"""The entry point. It repeats the launch of an earlier `prove` with the same arguments, if nothing has changed.

Loading Typer and SQLAlchemy takes longer than most proofs. Anything out of the ordinary goes the usual way.
"""

import hashlib
import json
import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from platformdirs import user_cache_path

from slicewise.app.cli import display
from slicewise.optimizer.errors import SlicewiseError

if TYPE_CHECKING:
    from slicewise.app.prove.launch import Launch


def _note() -> Path | None:
    """For `prove NAME FILE ...`, whatever the file."""
    words = sys.argv[1:]
    if len(words) < 3 or words[0] != "prove" or any(word.startswith("-") and word != "-" for word in words[1:3]):
        return None
    places = [os.environ.get(name) for name in ("SLICEWISE_DB", "XDG_DATA_HOME", "HOME", "PATH")]
    key = json.dumps([__file__, os.getcwd(), places, words[1], words[3:]])
    return user_cache_path("slicewise") / hashlib.sha256(key.encode()).hexdigest()


def versions(paths: Iterable[str]) -> dict[str, Any]:
    """An empty file is as good as none, since a reader leaves SQLite's log so."""
    found = {path: os.stat(path) if os.path.exists(path) else None for path in paths}
    return {
        path: [s.st_dev, s.st_ino, s.st_ctime_ns, s.st_size] if s and s.st_size else None for path, s in found.items()
    }


def remember(launch: "Launch", store: dict[str, Any]) -> None:
    """`store` has the versions of the database's files from before it was read."""
    from slicewise.app.system.files import replace_file

    named = [word for word in (__file__, launch.prover, launch.binary, *launch.command) if os.path.isfile(word)]
    if (note := _note()) and launch.prover in ("vampire", "e"):  # a description may name more files
        with suppress(OSError):
            note.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            replace_file(note, json.dumps({"launch": vars(launch), "versions": store | versions(named)}).encode())


def _repeated(note: Path) -> dict[str, Any] | None:
    from slicewise.app.prove.launch import Launch
    from slicewise.prover_runner.problems.files import is_stream, read_stream
    from slicewise.prover_runner.problems.quick_read import glance

    try:
        earlier = json.loads(note.read_bytes())
        if versions(earlier["versions"]) != earlier["versions"]:
            return None
        launch = Launch(**earlier["launch"])
    except (ValueError, KeyError, TypeError):  # it is damaged, and the usual way writes it anew
        return None
    given = Path(sys.argv[3])
    problem = glance(*read_stream(given)) if is_stream(given) else glance(given)
    return launch.run(problem, str(given)) if problem else None


def main() -> None:
    result = None
    try:
        with suppress(OSError, SlicewiseError):
            result = _repeated(note) if (note := _note()) else None
    except KeyboardInterrupt:
        sys.exit(1)
    if result and result["status"] != "error":
        display.show(result, "--json" in sys.argv[4:], display.proof_lines)
        sys.exit(not result["solved"])
    from slicewise.app.cli import main as usual

    usual.main()
