"""Parses `--method` text: `name,option=value,...`, where the name is a built-in one or a user's `module:Class`."""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from importlib import import_module
from typing import Any

from pydantic import ValidationError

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
    """Returns the subclass of `base` that `text` names, and its options as an instance of its `option_type`.

    `built_in` maps names to `module:Class`. An option that holds a settings object is a group: `group.field=value` sets
    one of its fields, and `group=value` sets the field `name`.
    """
    name, *pairs = (part.strip() for part in text.split(","))
    found = _find(name, built_in, base)
    options = found.option_type.model_fields
    groups = {key: option.default for key, option in options.items() if is_dataclass(option.default)}
    values: dict[str, Any] = {}
    for key, _, value in (pair.partition("=") for pair in pairs):
        group, _, member = key.partition(".")
        if group in groups:
            values.setdefault(group, dict(vars(groups[group])))[member or "name"] = value
        else:
            values[key] = value
    try:
        return found, found.option_type(**values)
    except ValidationError as error:
        first = error.errors()[0]
        path = first["loc"]
        cause = first["msg"]
        if first["type"] == "extra_forbidden":
            cause = f"{name} takes {'only ' + ', '.join(options) if options else 'none'}"
        elif first["type"] == "unexpected_keyword_argument":
            cause = f"{path[0]} has only {', '.join(field.name for field in fields(groups[path[0]]))}"
        culprit = f"{path[0]}.{path[1]}".removesuffix(".name") if path[0] in groups else path[0]
        raise InputError(f"--method {text}: {culprit}: {cause}") from error
