"""Trainers choose the runs to make."""

from importlib import import_module
from typing import TYPE_CHECKING

from optimizer.errors import InputError

if TYPE_CHECKING:
    from optimizer.trainers.base import Trainer

_TRAINERS = {"smbo": ("smbo", "Smbo")}


def trainer_class(method: str) -> type["Trainer"]:
    if method not in _TRAINERS:
        raise InputError(f"unknown method {method!r}; choose {', '.join(_TRAINERS)}")
    module, name = _TRAINERS[method]
    return getattr(import_module(f"{__name__}.{module}"), name)
