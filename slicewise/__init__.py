"""Slicewise's Python API; see docs/python.md. Each name loads its libraries when it is first used."""

from importlib import import_module
from typing import Any

_HOMES = {
    "app.library": ("learn_schedule", "Search", "Request"),
    "optimizer.errors": ("SlicewiseError", "InputError"),
    "optimizer.values": ("Schedule", "Slice", "Status", "Strategy", "Trial"),
    "optimizer.trainers.base": ("Trainer", "Options", "Plan"),
    "optimizer.selection.base": ("Scheduler", "SchedulerOptions"),
}
__all__ = [name for names in _HOMES.values() for name in names]


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(module), name)
    raise AttributeError(f"module 'slicewise' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
