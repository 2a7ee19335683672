"""Repeating the first command of an earlier `prove` with the same arguments, without opening the store.

Loading Typer and SQLAlchemy takes longer than most proofs. So `prove` saves its `Launch` in the user's cache folder,
with the versions of all the files that it came from. It is used only while none of those has changed.
"""

import hashlib
import json
import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from slicewise.app.prove.launch import Asked, Launch
from slicewise.app.system.files import replace_file
from slicewise.optimizer.errors import SlicewiseError
from slicewise.prover_runner.problems.files import is_stream, read_stream
from slicewise.prover_runner.problems.quick_read import quick_read
from slicewise.prover_runner.provers.registry import is_described


def _entry(arguments: Sequence[str]) -> Path | None:
    """Returns the cache file for `prove NAME FILE ...`, which is the same for every FILE."""
    if len(arguments) < 3 or arguments[0] != "prove" or any(w.startswith("-") and w != "-" for w in arguments[1:3]):
        return None
    places = [os.environ.get(name) for name in ("SLICEWISE_DB", "XDG_DATA_HOME", "HOME", "PATH")]
    key = json.dumps([__file__, os.getcwd(), places, arguments[1], arguments[3:]])
    return user_cache_path("slicewise") / hashlib.sha256(key.encode()).hexdigest()


def versions(paths: Iterable[str]) -> dict[str, Any]:
    """Returns a value for each file that changes when it does. An empty one, like SQLite's idle log, counts as none."""
    found = {path: os.stat(path) if os.path.exists(path) else None for path in paths}
    return {
        path: [s.st_dev, s.st_ino, s.st_ctime_ns, s.st_size] if s and s.st_size else None for path, s in found.items()
    }


def remember(arguments: Sequence[str], launch: Launch, store: dict[str, Any]) -> None:
    """Saves a launch. `store` has the versions that the database's files had before it was read."""
    named = [__file__, *(program.binary for program in launch.programs)]
    # A TOML description may name further files, whose changes would go unnoticed.
    if (entry := _entry(arguments)) and not any(is_described(program.argument) for program in launch.programs):
        with suppress(OSError):
            entry.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            replace_file(entry, json.dumps({"launch": vars(launch), "versions": store | versions(named)}).encode())


def _saved_launch(entry: Path) -> Launch | None:
    try:
        saved = json.loads(entry.read_bytes())
        return Launch.of(saved["launch"]) if versions(saved["versions"]) == saved["versions"] else None
    except (ValueError, KeyError, TypeError):  # it is damaged, and `remember` will write it anew
        return None


def repeat(arguments: Sequence[str]) -> tuple[Launch, dict[str, Any]] | None:
    """Runs the saved launch, and returns it with its result. Returns None if anything is out of the ordinary."""
    with suppress(OSError, SlicewiseError):
        if (entry := _entry(arguments)) and (launch := _saved_launch(entry)):
            given = Path(arguments[2])
            if problem := quick_read(*read_stream(given)) if is_stream(given) else quick_read(given):
                return launch, launch.run(problem, Asked(str(given), "--smt" in arguments[3:], is_cold=True))
    return None
