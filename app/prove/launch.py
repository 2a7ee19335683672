"""One schedule that `prove` runs, as plain values that need neither the store nor the problem reader."""

import re
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from slicewise.app.prove.excerpts import cutting_of
from slicewise.optimizer.errors import SlicewiseError
from slicewise.optimizer.values import ANSWERS, Cut, Goal, Ranking, Status
from slicewise.prover_runner.execution.cutting import Cutting, run_with_cuts
from slicewise.prover_runner.execution.runner import Call, Runners
from slicewise.prover_runner.execution.slices import Ending, SliceList, TimedCall
from slicewise.prover_runner.problems.problem import Language, Problem
from slicewise.prover_runner.processes.jobs import Supervisors
from slicewise.prover_runner.provers.base import Prover
from slicewise.prover_runner.provers.output import premises_in, with_sources
from slicewise.prover_runner.provers.registry import load_prover
from slicewise.prover_runner.scripts.awk_input_check import NO_ROOM

_PROOF_BYTES = 2**28
_PRINTING_SECONDS = 30.0  # beyond the budget, so that a proof is not cut off
_MODE_GRACE_SECONDS = 0.05  # lets a mode that keeps to the budget end by itself
_ANSWERS_LINE = re.compile(r"^[%#]+ *(?:\(\d+\))? *(SZS answers .*)", re.MULTILINE)
_PLAIN_SYMBOL = re.compile(r"(?!\d)[\w~!@$%^&*+=<>.?/-]+", re.ASCII)
_SZS_WORDS = {
    Status.PROVED: "Theorem",
    Status.SATISFIABLE: "Satisfiable",
    Status.TIMEOUT: "Timeout",
    Status.GAVE_UP: "GaveUp",
    Status.MEMORY: "MemoryOut",
    Status.CRASH: "Error",
    Status.ERROR: "InputError",
}


class Program(NamedTuple):
    """One of the provers. `argument` is what `--prover` takes."""

    name: str
    argument: str
    binary: str
    languages: Sequence[str]

    def load(self) -> Prover:
        prover = load_prover(self.argument, self.binary)
        prover.name, prover.languages = self.name, tuple(map(Language, self.languages))
        return prover


class Asked(NamedTuple):
    """How a caller wants a problem to be run."""

    name: str  # the problem's, as the user gave it
    as_solver: bool = False  # the result gets an SMT solver's `reply`, and a proof only if the problem asks for one
    supervisors: Mapping[str, Supervisors] = {}  # by prover: processes that outlast the call
    is_cold: bool = False  # the process has one thread, and has not loaded the code that cuts problems


def _reply(result: Mapping[str, Any], problem: Problem) -> list[str]:
    """Returns what an SMT solver would print."""
    status, used, proof = result["status"], result["used"], result["proof"] or ""
    word = {Status.PROVED: "unsat", Status.SATISFIABLE: "sat"}.get(status, "unknown")
    if status not in problem.asks_why:
        return [word]
    if used is not None:
        symbols = (name if _PLAIN_SYMBOL.fullmatch(name) else f"|{name}|" for name in used)
        return [word, f"({' '.join([*symbols, *problem.assumptions])})"]
    return [word, proof if proof.startswith("(") else '(error "the prover that answered gave no core or model")']


@dataclass(frozen=True)
class Launch:
    """A schedule as `slices`. If it `is_mode`, the one slice is a prover's own mode, which uses all the cores."""

    programs: Sequence[Program]
    slices: Sequence[TimedCall]
    is_mode: bool
    budget: float
    cores: int
    memory_mb: int  # for each core
    goal: str
    is_opening: bool  # if it fails, the problem's own slices are still to run
    cut_slices: Sequence[TimedCall] = ()  # a better schedule, for a problem that can be cut
    ranker: str = ""  # as `loaded_cutter` takes it

    @classmethod
    def of(cls, document: dict[str, Any]) -> "Launch":
        """Reads its fields back from JSON."""

        def timed(entries: Any) -> list[TimedCall]:
            return [(Call(*call)._replace(cut=cut and Cut(Ranking(cut[0]), cut[1])), s) for (*call, cut), s in entries]

        programs = [Program(*program) for program in document["programs"]]
        slices, cut_slices = timed(document["slices"]), timed(document["cut_slices"])
        return replace(cls(**document), programs=programs, slices=slices, cut_slices=cut_slices)

    def _listed(self, slices: Sequence[TimedCall], budget: float) -> SliceList:
        return SliceList(slices, budget, self.cores, False, _PROOF_BYTES, _PRINTING_SECONDS)

    def _race(self, runners: Runners, slices: Sequence[TimedCall], budget: float, problem: Problem) -> Ending:
        if not self.is_mode:
            return self._listed(slices, budget).run(runners, problem)
        call, seconds = slices[0][0], budget + _MODE_GRACE_SECONDS
        limits = self.cores * seconds, _PROOF_BYTES, None, None, _PRINTING_SECONDS
        return Ending(runners[call.prover].finish(call.command, problem, *limits), call)

    def _first_answer(self, runners: Runners, problem: Problem, cutting: Cutting | None) -> Ending:
        slices, cut_slices = (
            [(c if runners[c.prover].prover.proves_apart else c._replace(command=c.proving), s) for c, s in listed]
            for listed in (self.slices, self.cut_slices)
        )
        if not cutting:
            return self._race(runners, slices, self.budget, problem)
        plans = self._listed(cut_slices, self.budget), self._listed(slices, self.budget)
        return run_with_cuts(*plans, cutting, runners, problem)

    def _explained(self, runners: Runners, winner: Call, answer: Status, problem: Problem) -> Ending:
        """Finds the answer again, with its core or model. The slice that found it gets one budget, and then all do."""
        calls = [(winner, self.budget), *self.slices]
        proving = [(call._replace(command=call.proving), seconds) for call, seconds in calls]
        ending = self._race(runners, proving, 2 * self.budget, problem)
        if (again := runners[ending.call.prover].prover.outcome(ending.finished).status) in ANSWERS - {answer}:
            raise SlicewiseError(f"the answers conflict: {answer} by {winner.prover}, {again} by {ending.call.prover}")
        return ending

    def _proof(self, runners: Runners, ending: Ending, problem: Problem) -> tuple[str | None, list[str] | None]:
        """Returns the proof or model in a run's output, and the premises that a proof used."""
        prover, output = runners[ending.call.prover].prover, ending.finished.output
        if (status := prover.outcome(ending.finished).status) not in ANSWERS:
            return None, None
        if len(output) >= _PROOF_BYTES:
            raise SlicewiseError(f"the answer is {status}, but its proof is over {_PROOF_BYTES} bytes long")
        used = premises_in(output, problem) if status is Status.PROVED else None
        return with_sources(prover.proof_in(output), problem), used

    def run(self, problem: Problem, asked: Asked) -> dict[str, Any]:
        """Returns the document that `prove --json` prints."""
        memory_mb = self.memory_mb * (self.cores if self.is_mode else 1)
        cuts = [call.cut for call, _ in self.cut_slices if call.cut]
        with (
            cutting_of(problem, self.ranker, cuts, asked.is_cold) if cuts else nullcontext() as cutting,
            Runners(map(Program.load, self.programs), memory_mb, False, asked.supervisors) as runners,
        ):
            finished, winner, excerpt = ending = self._first_answer(runners, problem, cutting)
            problem = excerpt or problem
            prover, seconds = runners[winner.prover].prover, finished.seconds
            if not finished.limit and prover.is_cut_off(finished.output):
                raise SlicewiseError(
                    f"the prover's output was cut off: {NO_ROOM} {tempfile.gettempdir()}; free some, or set TMPDIR"
                )
            outcome = prover.outcome(finished)
            answered = outcome.status in ANSWERS
            has_empty_core = outcome.status is Status.PROVED and problem.is_smtlib and not problem.names
            is_wanted = outcome.status in problem.asks_why or not asked.as_solver
            if answered and prover.proves_apart and is_wanted and not has_empty_core:
                ending = self._explained(runners, winner, outcome.status, problem)
                seconds += ending.finished.seconds
            proof, used = self._proof(runners, ending, problem)
        result = {
            "problem": asked.name,
            "status": outcome.status,
            "szs": outcome.detail if answered and outcome.detail else _SZS_WORDS[outcome.status],
            "solved": outcome.status in Goal(self.goal).statuses,
            "seconds": seconds,
            "prover": winner.prover if answered else None,
            "answers": _ANSWERS_LINE.findall(finished.output) if answered else [],
            "proof": proof,
            "used": [] if has_empty_core else used,
            "per_problem": False,
            "cut": winner.cut._asdict() if answered and excerpt and winner.cut else None,
            "detail": outcome.detail,
        }
        return result | {"reply": _reply(result, problem)} if asked.as_solver else result
