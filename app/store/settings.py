"""What a user chooses for a campaign."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from slicewise.optimizer.strategies.cuts import is_about_cuts
from slicewise.optimizer.values import Conjectures, Goal

DEFAULT_HOLDOUT = 0.25
DEFAULT_MEMORY_MB = 4096


@dataclass(frozen=True)
class Settings:
    """The choices that hold for a whole campaign. Times are in seconds."""

    budget: float
    train_time: float = 0.0
    replay: str | None = None  # the folder of a run set, if recorded runs stand in for a prover
    method: str = "smbo"
    goal: Goal = Goal.ANY
    seed: int = 0
    memory_mb: int = DEFAULT_MEMORY_MB
    eval_time: float | None = None
    conjectures: Conjectures | None = None


@dataclass(frozen=True)
class ProverChoice:
    """The choices that hold for one prover of a campaign."""

    prover: str  # as `--prover` takes it: a built-in name, or the path of a TOML description
    binary: str | None = None
    fix: Sequence[str] = ()
    forbid: Sequence[str] = ()
    space: Mapping[str, Any] | None = None  # the content of the user's `--space` file

    @property
    def restricted(self) -> bool:
        """Whether the prover's own options are."""
        return bool(self.space) or not all(map(is_about_cuts, (*self.fix, *self.forbid)))
