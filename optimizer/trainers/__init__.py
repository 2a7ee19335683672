"""Trainers choose the runs to make."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from optimizer.methods import parse_method

if TYPE_CHECKING:
    from optimizer.table import RunTable
    from optimizer.trainers.base import Options, Task, Trainer

TRAINERS = {
    "smbo": f"{__name__}.smbo:Smbo",
    "hydra-smac": f"{__name__}.hydra:Hydra",
    "spider": f"{__name__}.spider:Spider",
    "random": f"{__name__}.random_search:RandomSearch",
}


@dataclass(frozen=True)
class Method:
    """A trainer with its options, which users write as `name,option=value,...`."""

    trainer: type["Trainer[Any]"]
    options: "Options"

    @classmethod
    def parse(cls, text: str) -> "Method":
        from optimizer.trainers.base import Trainer

        return cls(*parse_method(text, TRAINERS, Trainer))

    def check(self) -> None:
        self.trainer.check(self.options)

    def start(self, task: "Task", table: "RunTable") -> "Trainer[Any]":
        self.check()
        return self.trainer(task, table, self.options)
