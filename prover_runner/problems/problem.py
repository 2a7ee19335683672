"""A problem: a TPTP or SMT-LIB file with its includes resolved, hashed and measured."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from slicewise.optimizer.values import Conjectures, Status
from slicewise.prover_runner.pins import Pin


@dataclass(frozen=True)
class Problem:
    path: Path
    root: Path  # the prover's working directory and its $TPTP
    digest: str
    features: Mapping[str, float]
    expected: Status | None  # from the `Status` header
    needs_copy: bool  # a prover could not read it, or find its includes, where it lies
    library: str | None
    shuffle: int = 0  # the seed with which it is run shuffled
    text: bytes | None = field(default=None, repr=False)  # of a problem that came from a stream, and is not at `path`
    joined: Conjectures | None = None  # how its conjectures become one, if it has several
    is_smtlib: bool = False
    has_datatypes: bool = False
    pins: Sequence[Pin] = field(default=(), compare=False)  # of its file and its includes

    def shuffled(self, seed: int) -> "Problem":
        """To all else it is a problem of its own."""
        digest = hashlib.sha256(f"{self.digest} {seed}".encode()).hexdigest()
        return replace(self, digest=digest, shuffle=seed) if seed else self

    @property
    def has_arithmetic(self) -> bool:
        typed = self.features["tff_formulas"] or self.features["thf_formulas"]
        return bool(self.features["arithmetic_occurrences"] or (typed and self.features["numerals"]))
