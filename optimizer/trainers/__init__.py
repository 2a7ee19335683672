"""Trainers choose the runs to make."""

from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any

from optimizer.errors import InputError

if TYPE_CHECKING:
    from optimizer.table import RunTable
    from optimizer.trainers.base import Options, Task, Trainer

_TRAINERS = {
    "smbo": ("smbo", "Smbo"),
    "hydra-smac": ("hydra", "Hydra"),
    "spider": ("spider", "Spider"),
    "random": ("random_search", "RandomSearch"),
}


@dataclass(frozen=True)
class Method:
    """A trainer with its options, which users write as `name,option=value,...`."""

    trainer: type["Trainer[Any]"]
    options: "Options"

    @classmethod
    def parse(cls, text: str) -> "Method":
        from pydantic import ValidationError

        name, *pairs = (part.strip() for part in text.split(","))
        if name not in _TRAINERS:
            raise InputError(f"unknown method {name!r}; choose {', '.join(_TRAINERS)}")
        module, attribute = _TRAINERS[name]
        trainer = getattr(import_module(f"{__name__}.{module}"), attribute)
        try:
            return cls(trainer, trainer.option_type(**dict(pair.partition("=")[::2] for pair in pairs)))
        except ValidationError as error:
            first = error.errors()[0]
            known = f"{name} takes only {', '.join(trainer.option_type.model_fields)}"
            cause = known if first["type"] == "extra_forbidden" else first["msg"]
            raise InputError(f"--method {text}: {first['loc'][0]}: {cause}") from error

    def check(self) -> None:
        self.trainer.check(self.options)

    def start(self, task: "Task", table: "RunTable") -> "Trainer[Any]":
        self.check()
        return self.trainer(task, table, self.options)
