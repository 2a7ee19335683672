"""One command that `prove` runs, as plain values that need neither the store nor the problem reader."""

import re
import tempfile
from dataclasses import dataclass
from typing import Any

from slicewise.optimizer.errors import SlicewiseError
from slicewise.optimizer.values import ANSWERS, Goal, Status
from slicewise.prover_runner.execution.runner import Runner
from slicewise.prover_runner.execution.slices import SliceList
from slicewise.prover_runner.problems.problem import Problem
from slicewise.prover_runner.provers.registry import load_prover
from slicewise.prover_runner.scripts.awk_input_check import NO_ROOM

_PROOF_BYTES = 2**28
_PRINTING_SECONDS = 30.0  # beyond the budget, so that a proof is not cut off
_ANSWERS_LINE = re.compile(r"^[%#]+ *(?:\(\d+\))? *(SZS answers .*)", re.MULTILINE)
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
    """A schedule as one `command` that keeps to the budget, or else as `slices`. `prover` is what `--prover` takes."""

    prover: str
    binary: str
    command: list[str]
    slices: list[tuple[list[str], float]]
    budget: float
    cores: int
    memory_mb: int  # for each core
    goal: str
    is_opening: bool  # if it fails, the problem's own slices are still to run

    def run(self, problem: Problem, name: str) -> dict[str, Any]:
        """Returns the document that `prove --json` prints. `name` is the problem's, as the user gave it."""
        prover = load_prover(self.prover, self.binary)
        with Runner(prover, self.memory_mb * (1 if self.slices else self.cores), pinned=False) as runner:
            if self.slices:
                slices = SliceList(self.slices, self.budget, self.cores, False, _PROOF_BYTES, _PRINTING_SECONDS)
                finished = slices.run(runner, problem).finished
            else:
                finished = runner.finish(
                    self.command, problem, self.cores * self.budget + _PRINTING_SECONDS, _PROOF_BYTES
                )
        if not finished.limit and (NO_ROOM in finished.output or prover.is_cut_off(finished.output)):
            raise SlicewiseError(
                f"the prover's output was cut off: {NO_ROOM} {tempfile.gettempdir()}; free some, or set TMPDIR"
            )
        outcome = prover.outcome(finished)
        answered = outcome.status in ANSWERS
        if answered and len(finished.output) >= _PROOF_BYTES:
            raise SlicewiseError(f"the answer is {outcome.detail}, but its proof is over {_PROOF_BYTES} bytes long")
        return {
            "problem": name,
            "status": outcome.status,
            "szs": outcome.detail if answered and outcome.detail else _SZS_WORDS[outcome.status],
            "solved": outcome.status in Goal(self.goal).statuses,
            "seconds": outcome.seconds,
            "answers": _ANSWERS_LINE.findall(finished.output) if answered else [],
            "proof": prover.proof_in(finished.output) if answered else None,
            "per_problem": False,
            "detail": outcome.detail,
        }
