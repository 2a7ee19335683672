"""Importing a module's names on their first use, from the list in its `.pyi` stub."""

import re
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

_LINE = re.compile(r"^from (\S+) import (\w+) as \w+$", re.MULTILINE)


def attach(module_file: str) -> tuple[Callable[[str], Any], list[str]]:
    """Returns a module's `__getattr__` and `__all__`. Type checkers read the same stub, so the two cannot differ."""
    homes = {name: module for module, name in _LINE.findall(Path(module_file).with_suffix(".pyi").read_text())}

    def load(name: str) -> Any:
        if name not in homes:
            raise AttributeError(f"{module_file} has no attribute {name!r}")
        return getattr(import_module(homes[name]), name)

    return load, sorted(homes)
