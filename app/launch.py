"""What `prove` runs, as plain values that need neither the store nor the reader."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from optimizer.values import ANSWERS, Status
from prover_runner.problem import Problem
from prover_runner.provers import load_prover
from prover_runner.runner import Runner

_PROOF_BYTES = 2**28
_SZS_WORDS = {
    Status.PROVED: "Theorem",
    Status.SATISFIABLE: "Satisfiable",
    Status.TIMEOUT: "Timeout",
    Status.GAVE_UP: "GaveUp",
    Status.MEMORY: "MemoryOut",
    Status.CRASH: "Error",
    Status.ERROR: "InputError",
}


@dataclass(frozen=True)
class Launch:
    prover: str
    binary: str
    command: list[str]
    cpu_seconds: float
    memory_mb: int
    library: str | None
    final: bool  # else a failure calls for the problem's own schedule

    def run(self, problem: Problem, path: Path) -> dict[str, Any] | None:
        """None if there is more to try."""
        prover = load_prover(self.prover, self.binary)
        with Runner(prover, self.memory_mb) as runner:
            finished = runner.finish(self.command, problem, self.cpu_seconds, _PROOF_BYTES)
        outcome = prover.outcome(finished)
        answered = outcome.status in ANSWERS
        result = {
            "problem": str(path),
            "status": outcome.status,
            "szs": outcome.detail if answered and outcome.detail else _SZS_WORDS[outcome.status],
            "seconds": outcome.seconds,
            "proof": prover.proof_in(finished.output) if answered else None,
            "per_problem": False,
            "detail": outcome.detail,
        }
        return result if answered or self.final else None
