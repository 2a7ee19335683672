"""The built-in trainers by name, and the `--method` text that chooses one."""

from dataclasses import dataclass
from typing import Any

from slicewise.optimizer.methods import parse_method
from slicewise.optimizer.runs.table import RunTable
from slicewise.optimizer.trainers.base import Options, Task, Trainer

# Named as `module:Class`, like a user's own, so that only the chosen trainer's libraries are loaded.
TRAINERS = {
    "smbo": f"{__package__}.smbo.trainer:Smbo",
    "hydra-smac": f"{__package__}.baselines.hydra:Hydra",
    "spider": f"{__package__}.baselines.spider:Spider",
    "random": f"{__package__}.baselines.random_search:RandomSearch",
}


@dataclass(frozen=True)
class Method:
    """A trainer class with its options, which users write as `name,option=value,...`."""

    trainer: type[Trainer[Any]]
    options: Options

    @classmethod
    def parse(cls, text: str) -> "Method":
        return cls(*parse_method(text, TRAINERS, Trainer))

    def check(self) -> None:
        """Raises `InputError` if the trainer cannot run here."""
        self.trainer.check(self.options)

    def start(self, task: Task, table: RunTable) -> Trainer[Any]:
        self.check()
        return self.trainer(task, table, self.options)
