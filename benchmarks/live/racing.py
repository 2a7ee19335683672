"""Runs schedules on the held-out problems.

All take their turn on one problem before the next, so that changes in the machine's speed hit them alike.
"""

import json
import os
import statistics
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from cells import RIVAL, RIVAL_BUDGETS, Cell, packed
from rival import Slices, casc_slices
from sets import Split

from slicewise.optimizer.values import Status, Strategy
from slicewise.prover_runner.execution.calibration import calibrate
from slicewise.prover_runner.execution.runner import Call, Runners
from slicewise.prover_runner.execution.slices import SliceList
from slicewise.prover_runner.problems.problem import Problem
from slicewise.prover_runner.provers.registry import load_prover

_CALIBRATIONS = 5


def proof_time(runners: Runners, problem: Problem, slices: Slices, budget: float) -> float | None:
    """Runs the slices for `budget` CPU seconds, with one parse. Returns the seconds up to the proof."""
    prover = runners["vampire"].prover
    calls = [(Call.of(prover, Strategy(name, {})), seconds) for name, seconds in slices]
    finished = SliceList(calls, budget, by_cpu=True).run(runners, problem).finished
    return round(finished.seconds, 3) if prover.outcome(finished).status is Status.PROVED else None


def race(entrants: list[Cell], trained: dict[Cell, dict], split: Split, work: Path) -> dict[Cell, dict]:
    """Returns each cell's record. Times are kept in `work` as they come, and are not measured again."""
    problems, path = split.held_out, work / f"{split.name}-times.jsonl"
    work.mkdir(parents=True, exist_ok=True)

    def key_of(place: int, cell: Cell, budget: float, form: str) -> tuple:
        version = zlib.crc32(json.dumps(trained.get(cell, {}).get("slices")).encode())
        return problems[place].digest, str(cell), version, budget, form

    with Runners([load_prover("vampire")], 4096) as runners, path.open("a", buffering=1) as log:
        runner = runners["vampire"]
        times = {tuple(key): time for *key, time in map(json.loads, path.read_text().splitlines())}
        calibration = statistics.median(calibrate(runner) for _ in range(_CALIBRATIONS))
        casc = casc_slices(runner, problems, max(RIVAL_BUDGETS), calibration)

        def run(place: int) -> dict:
            found = {}
            for cell in entrants:
                for budget, form in cell.forms:
                    if (key := key_of(place, cell, budget, form)) not in times:
                        slices = casc[place] if cell.method == RIVAL else trained[cell]["slices"][f"{budget} {form}"]
                        found[key] = proof_time(runners, problems[place], slices, budget)
            return found

        with ThreadPoolExecutor(os.cpu_count()) as threads:
            for found in threads.map(run, range(len(problems))):
                log.writelines(json.dumps([*key, time]) + "\n" for key, time in found.items())
                times |= found

    def solved(cell: Cell) -> dict[str, str]:
        """The rival runs once, since its shorter schedules are the start of its longest."""
        outcomes = {}
        for budget, form in cell.forms:
            proofs = [times[key_of(place, cell, budget, form)] for place in range(len(problems))]
            outcomes[f"{budget} {form}"] = packed([time is not None for time in proofs])
            for cut in RIVAL_BUDGETS[:-1] if cell.method == RIVAL else ():
                outcomes[f"{cut} {form}"] = packed([time is not None and time <= cut for time in proofs])
        return outcomes

    return {
        cell: {"problems": len(problems), "calibration": round(calibration, 3), "solved": solved(cell)}
        for cell in entrants
    }
