"""Reads and validates an ASlib scenario's `description.txt`."""

from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Annotated, Any

import yaml
from pydantic import BaseModel, BeforeValidator, Field, ValidationError

from slicewise.optimizer.errors import InputError
from slicewise.prover_runner.formats.run_sets import find_file
from slicewise.prover_runner.text_files import read_text


def _listed(value: Any) -> list[Any]:
    """Turns one name or a list of them into a list of strings. Nested entries are left for validation to refuse."""
    entries = value if isinstance(value, list) else [value]
    return [entry if isinstance(entry, list | dict | tuple) else str(entry) for entry in entries if entry]


_Names = Annotated[list[str], BeforeValidator(_listed)]
_Seconds = Annotated[float, Field(gt=0, allow_inf_nan=False)]


class _Step(BaseModel):
    provides: _Names
    requires: _Names = []


class _Kind(BaseModel):
    """Validated first, so that a scenario that does not measure runtime is refused for that reason."""

    performance_type: Annotated[_Names, Field(min_length=1)]


class Description(BaseModel):
    """The fields of `description.txt` that Slicewise uses."""

    performance_measures: Annotated[_Names, Field(min_length=1)]
    algorithm_cutoff_time: Annotated[_Seconds | None, BeforeValidator(lambda v: None if v == "?" else v)] = None
    feature_steps: Annotated[dict[str, _Step], BeforeValidator(lambda v: v or {})] = {}
    default_steps: _Names = []
    unmeasured_runstatus: str | None = None  # added by Slicewise's exports: the runstatus of placeholder rows


def read_description(folder: Path) -> Description:
    path = find_file(folder, "description.txt") or folder / "description.txt"
    try:
        document = yaml.safe_load(read_text(path).expandtabs(2))
        if (kind := _Kind.model_validate(document).performance_type[0]).lower() != "runtime":
            raise InputError(f"{path}: it measures {kind}, and only runtime can be scheduled")
        return Description.model_validate(document)
    except ValidationError as error:
        cause = error.errors()[0]
        if not cause["loc"]:
            raise InputError(f"{path}: expected YAML with fields such as `performance_type: runtime`") from error
        raise InputError(f"{path}: {'.'.join(map(str, cause['loc']))}: {cause['msg']}") from error
    except (yaml.YAMLError, ValueError) as error:
        raise InputError(f"{path}: {' '.join(str(error).split())}") from error
    except RecursionError as error:
        raise InputError(f"{path}: its lists or mappings are nested too deeply") from error


def default_steps(folder: Path, description: Description) -> list[str]:
    """Returns the default feature steps and those that they require, each after its requirements."""
    steps = description.feature_steps
    try:
        TopologicalSorter({name: step.requires for name, step in steps.items()}).prepare()
    except CycleError as error:
        raise InputError(f"{folder}: the feature steps {', '.join(error.args[1][1:])} require each other") from error

    order: dict[str, None] = {}  # an ordered set
    waiting = list(description.default_steps or steps)[::-1]
    while waiting:
        if (name := waiting[-1]) not in steps:
            raise InputError(f"{folder}: the description names a feature step {name}, but does not define it")
        if needed := [step for step in steps[name].requires if step not in order]:
            waiting += needed[::-1]
        else:
            order[waiting.pop()] = None
    return list(order)
