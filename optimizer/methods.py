"""Trainers and schedulers as users name them: `name,option=value,...`, or `module:Class` for their own."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any

from slicewise.optimizer.errors import InputError


def _find(name: str, built_in: Mapping[str, str], base: type) -> Any:
    module, colon, attribute = built_in.get(name, name).partition(":")
    if not (module and colon) or module.startswith("."):
        raise InputError(f"unknown method {name!r}; choose {', '.join(built_in)}, or your own module:Class")
    try:
        found = getattr(import_module(module), attribute)
    except (ImportError, AttributeError) as error:
        raise InputError(f"--method {name}: {error}; the module must be installed or on PYTHONPATH") from error
    if not (isinstance(found, type) and issubclass(found, base)):
        raise InputError(f"--method {name}: it is not a subclass of slicewise.{base.__name__}")
    return found


def parse_method(text: str, built_in: Mapping[str, str], base: type) -> tuple[Any, Any]:
    """The class, and an instance of its `option_type`."""
    from pydantic import ValidationError

    name, *pairs = (part.strip() for part in text.split(","))
    found = _find(name, built_in, base)
    try:
        return found, found.option_type(**dict(pair.partition("=")[::2] for pair in pairs))
    except ValidationError as error:
        first = error.errors()[0]
        known = f"{name} takes {'only ' + ', '.join(fields) if (fields := found.option_type.model_fields) else 'none'}"
        cause = known if first["type"] == "extra_forbidden" else first["msg"]
        raise InputError(f"--method {text}: {first['loc'][0]}: {cause}") from error
