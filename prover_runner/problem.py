"""A problem: a TPTP or SMT-LIB file with its includes resolved, hashed and measured."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from optimizer.values import Status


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

    def shuffled(self, seed: int) -> "Problem":
        """To all else it is a problem of its own."""
        digest = hashlib.sha256(f"{self.digest} {seed}".encode()).hexdigest()
        return replace(self, digest=digest, shuffle=seed) if seed else self

    @property
    def has_arithmetic(self) -> bool:
        typed = self.features["tff_formulas"] or self.features["thf_formulas"]
        return bool(self.features["arithmetic_occurrences"] or (typed and self.features["numerals"]))
