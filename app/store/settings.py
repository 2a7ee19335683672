"""What a user chooses for a campaign."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from slicewise.optimizer.values import Conjectures, Goal

DEFAULT_HOLDOUT = 0.25
DEFAULT_MEMORY_MB = 4096


@dataclass(frozen=True)
class Settings:
    """A live campaign has a `prover`, a replayed one a `replay` folder, and an imported one neither."""

    budget: float
    train_time: float = 0.0
    prover: str | None = None
    binary: str | None = None
    replay: str | None = None
    method: str = "smbo"
    goal: Goal = Goal.ANY
    seed: int = 0
    fix: Sequence[str] = ()
    forbid: Sequence[str] = ()
    memory_mb: int = DEFAULT_MEMORY_MB
    eval_time: float | None = None
    space: Mapping[str, Any] | None = None  # the user's own, as it was read
    conjectures: Conjectures | None = None

    @property
    def restricted(self) -> bool:
        return bool(self.fix or self.forbid or self.space)

    @property
    def can_train(self) -> bool:
        return bool(self.prover or self.replay)
