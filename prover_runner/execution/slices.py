"""Running a schedule's slices on one problem, which is parsed once for each core where the prover can fork."""

import threading
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass, field, replace
from itertools import count
from typing import NamedTuple

from slicewise.optimizer.values import ANSWERS, Cut, Status
from slicewise.prover_runner.execution.runner import Call, Parsing, Runners
from slicewise.prover_runner.problems.problem import Problem
from slicewise.prover_runner.processes.jobs import OUTPUT_BYTES, Finished

TimedCall = tuple[Call, float]  # with the seconds of its slice
_SHORTEST_SECONDS = 0.002  # with less time left, no slice starts
_OUT_OF_TIME = Finished(-9, 0.0, "", "wall")
# Of the slices' endings, the first of these is the schedule's. An error may be its strategy's own fault.
_PRECEDENCE = (*ANSWERS, Status.TIMEOUT, Status.GAVE_UP, Status.MEMORY, Status.CRASH, Status.ERROR)
_numbers = count(1)


class Ending(NamedTuple):
    """How a schedule ended. `finished` is that of the slice with this `call`, but with the CPU time of all."""

    finished: Finished
    call: Call
    excerpt: Problem | None = None  # what the slice was given, if that was not the whole problem


@dataclass(frozen=True)
class SliceList:
    """Slices that run in order, each on the next free core, until one answers or `budget` seconds are over.

    A slice's own limit is CPU time. The budget covers parsing too, and is kept by the wall clock unless `by_cpu` is
    set. Time that a slice leaves by giving up is shared among the slices that have not started. So is that
    of a prover that does not read the problem's language.
    """

    slices: Sequence[TimedCall]
    budget: float
    cores: int = 1
    by_cpu: bool = False
    output_bytes: int = OUTPUT_BYTES
    printing_seconds: float = 0.0
    excerpts: Mapping[Cut, Problem] = field(default_factory=dict)  # what a slice with such a cut runs on
    until: Callable[[], bool] = bool  # once it holds, no further slice starts

    def run(self, runners: Runners, problem: Problem) -> Ending:
        readers = [part for part in self.slices if problem.language in runners[part[0].prover].prover.languages]
        plan = replace(self, slices=readers or self.slices)
        if self.cores == 1:
            race = _Race(plan, problem, runners)
            race.run_core()
            return race.ending()
        # The runners close first, which ends the slices that still run.
        with ThreadPoolExecutor(self.cores) as threads, runners.twin() as own:
            race = _Race(plan, problem, own)
            for core in as_completed([threads.submit(race.run_core) for _ in range(self.cores)]):
                if core.result():
                    break
            return race.ending()


class _Race:
    """The state that the cores share."""

    def __init__(self, plan: SliceList, problem: Problem, runners: Runners) -> None:
        self._provers = {call.prover for call, _ in plan.slices}
        if not plan.by_cpu:  # the start of the supervisors is no part of the budget
            with ThreadPoolExecutor() as threads:
                list(threads.map(lambda prover: runners[prover].supervisors.start(plan.cores), self._provers))
        self._runners = runners
        self._plan = plan
        self._problem = problem
        self._number = next(_numbers)
        self._lock = threading.Lock()
        self._next = 0
        self._unstarted = sum(seconds for _, seconds in plan.slices)
        self._running: dict[int, tuple[float, float]] = {}  # by place: when each began, and its limit
        self._ended: list[Ending] = []
        self._deadline = time.monotonic() + plan.budget

    def _take(self, left: float) -> tuple[int, float] | None:
        """Returns the next slice's place and limit, for a core with `left` seconds."""
        with self._lock:
            if self._next == len(self._plan.slices) or left < _SHORTEST_SECONDS or self._plan.until():
                return None
            place, now = self._next, time.monotonic()
            seconds = self._plan.slices[place][1]
            promised = sum(max(began + limit - now, 0) for began, limit in self._running.values())
            stretch = max((self._plan.cores * left - promised) / max(self._unstarted, seconds), 1)
            self._next += 1
            self._unstarted -= seconds
            self._running[place] = now, min(seconds * stretch, left)
            return place, self._running[place][1]

    def run_core(self) -> bool:
        """Runs slices until one answers or none is left. Returns whether one answered."""
        plan = self._plan
        left = plan.budget
        while taken := self._take(left):
            place, limit = taken
            wall_seconds = None if plan.by_cpu else left
            parsing = Parsing(left, wall_seconds, self._number)
            call = plan.slices[place][0]
            runner = self._runners[call.prover]
            command = runner.prover.for_seconds(call.command, limit)
            excerpt = plan.excerpts.get(call.cut) if call.cut else None
            # On a busy machine too, each slice must get its turn.
            if wall_seconds and (excerpt or not runner.prover.parses_once):
                wall_seconds = min(wall_seconds, limit + _SHORTEST_SECONDS)
            arguments = plan.output_bytes, wall_seconds, parsing, plan.printing_seconds
            finished = runner.finish(command, excerpt or self._problem, limit, *arguments)
            with self._lock:
                del self._running[place]
                self._ended.append(Ending(finished, call, excerpt))
            if runner.prover.outcome(finished).status in ANSWERS:
                return True
            if finished.was_parsing and len(self._provers) == 1:
                break
            left = left - finished.seconds - finished.parsing if plan.by_cpu else self._deadline - time.monotonic()
        return False

    def ending(self) -> Ending:
        with self._lock:
            endings = list(self._ended)
            seconds = sum(time.monotonic() - began for began, _ in self._running.values())
            cut_short = self._next < len(self._plan.slices) or not endings
        seconds += sum(finished.seconds + finished.parsing for finished, *_ in endings)
        endings += [Ending(_OUT_OF_TIME, self._plan.slices[0][0])] * cut_short

        def rank(ending: Ending) -> float:
            """An error that the only prover's parent had too is the problem's, and only an answer outranks it."""
            status = self._runners[ending.call.prover].prover.outcome(ending.finished).status
            is_problems_fault = status is Status.ERROR and ending.finished.parent_refused and len(self._provers) == 1
            return len(ANSWERS) - 0.5 if is_problems_fault else _PRECEDENCE.index(status)

        best = min(endings, key=rank)
        return best._replace(finished=replace(best.finished, seconds=seconds, parsing=0.0))
