"""The four problem sets, and their fixed splits by family."""

from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from pathlib import Path

from slicewise.app.evidence.problems import read_problems
from slicewise.app.system.progress import Watcher
from slicewise.optimizer.statistics.splits import hold_out
from slicewise.prover_runner.problems.problem import Problem
from slicewise.prover_runner.problems.sets.families import find_families

# Each set's files, and the pattern of its families if their names do not show them.
SETS = {
    "bushy": ("mptp2078/bushy/*.p", None),
    "mizar-large": ("mizar-large/*.p", None),
    "metamath": ("metamath/*.p", "^_?(.{3})"),
    "why3": ("why3/*/*.smt2", "why3/([a-z]+)"),
}
GROWING = "mizar-growing"  # mizar-large as a library grows: the new problems are of known articles
_ALL_SETS = SETS | {GROWING: (SETS["mizar-large"][0], "none")}
FINAL, DEVELOPMENT = (0.25, 13), (0.35, 1)  # the share that is held out, and the seed


@dataclass(frozen=True)
class Split:
    """A set's final split or, for `development`, a split of that one's training side."""

    root: Path
    name: str
    development: bool = False

    @property
    def pattern(self) -> str | None:
        return _ALL_SETS[self.name][1]

    def families(self, paths: list[Path]) -> list[str]:
        return find_families(paths, self.pattern)[0]

    @cached_property
    def _sides(self) -> tuple[list[Path], list[Path]]:
        training = sorted(self.root.resolve().glob(_ALL_SETS[self.name][0]))
        for share, seed in (FINAL, DEVELOPMENT)[: 1 + self.development]:
            if (share, seed) == DEVELOPMENT and self.name == GROWING:  # the held-out articles stay unseen too
                training = sorted(set(training) & set(Split(self.root, "mizar-large").training))
            held = hold_out(self.families(training), share, seed)
            training, held_out = list(compress(training, ~held)), list(compress(training, held))
        return training, held_out

    @property
    def training(self) -> list[Path]:
        return self._sides[0]

    @cached_property
    def held_out(self) -> list[Problem]:
        return read_problems(self._sides[1], Watcher()).problems
