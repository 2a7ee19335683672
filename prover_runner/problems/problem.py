"""The value that describes a problem once it has been read."""

import hashlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import Path

from slicewise.optimizer.values import Conjectures, Status
from slicewise.prover_runner.pins import Pin


class Language(StrEnum):
    TPTP = "TPTP"
    SMTLIB = "SMT-LIB"


@dataclass(frozen=True)
class Problem:
    """A TPTP or SMT-LIB problem, as `ProblemReader.read` returns it. Running one needs only `path` and `root`."""

    path: Path
    root: Path  # the prover's working directory and its $TPTP
    digest: str = ""  # identifies the problem: a hash of its text and that of its includes
    features: Mapping[str, float] = field(default_factory=dict)
    expected: Status | None = None  # the answer according to its `Status` header or `:status`
    needs_copy: bool = False  # a prover must be given a rewritten copy; see `rewriting.runnable`
    library: str | None = None  # the folder that stood for $TPTP when its includes were resolved
    shuffle: int = 0  # the seed with which it is shuffled for a run, or 0 for no shuffling
    text: bytes | None = field(default=None, repr=False)  # its content, if there is no file at `path`
    joined: Conjectures | None = None  # how its conjectures are joined into one, if it has several
    # If `text` is cut from the problem, so that a model of it says nothing: each statement with its original file.
    sources: Sequence[tuple[bytes, Path]] = field(default=(), repr=False)
    is_smtlib: bool = False
    has_datatypes: bool = False
    has_bit_vectors: bool = False
    names: Mapping[str, bool] = field(
        default_factory=dict
    )  # from `:named`, each with whether it is the first attribute
    assumptions: Sequence[str] = ()  # the terms of a `check-sat-assuming`
    asks_why: Collection[Status] = ()  # the answers after which an SMT-LIB script asks for a core or a model
    pins: Sequence[Pin] = field(default=(), compare=False)  # detect changes to its file and its includes

    def shuffled(self, seed: int) -> "Problem":
        """Returns the variant that is shuffled with `seed`, or the problem itself for seed 0.

        The variant has its own digest, so it counts as a separate problem.
        """
        digest = hashlib.sha256(f"{self.digest} {seed}".encode()).hexdigest()
        return replace(self, digest=digest, shuffle=seed) if seed else self

    @property
    def language(self) -> Language:
        return Language.SMTLIB if self.is_smtlib else Language.TPTP

    @property
    def has_arithmetic(self) -> bool:
        """Whether it uses arithmetic symbols or, in a typed language, numerals."""
        typed = self.features["tff_formulas"] or self.features["thf_formulas"]
        return bool(self.features["arithmetic_occurrences"] or (typed and self.features["numerals"]))
