"""Live schedules that choose their axioms, against the same campaign without that and against casc, in proofs.

It trains what the results lack, and runs each campaign on the held-out problems through `slicewise.prove`, by the wall
clock. So keep the machine quiet.
"""

import json
import os
import re
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

from cells import DEFAULT, RACED, RIVAL, RIVAL_BUDGETS, TRAINED, Cell, Records, packed
from provers import read_arguments, show
from racing import proof_time
from rival import casc_slices
from sets import GROWING, Split
from training import FACTS, NO_CUTS, Campaign

import slicewise
from slicewise.prover_runner.execution.calibration import calibrate
from slicewise.prover_runner.execution.runner import Runners
from slicewise.prover_runner.provers.registry import load_prover

PROVERS = {GROWING: ["vampire"], "mizar-large": ["vampire"], "why3": ["z3", "cvc5"]}
QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
CHOSEN, ALL = "chosen axioms", "all axioms"
# Further ways to run the first campaign: its schedule on all axioms, and a new process for each problem.
EXPORTED, COLD = "chosen axioms, --static", "chosen axioms, cold"


def folder_of(cell: Cell, work: Path) -> Path:
    return work / re.sub(r"\W+", "-", str(cell._replace(method=cell.method.partition(",")[0])))


def train(cell: Cell, split: Split, work: Path) -> dict:
    more = NO_CUTS if cell.method == ALL else ()
    status = Campaign(folder_of(cell, work)).train(split, DEFAULT, cell.minutes, cell.seed, PROVERS[cell.set], more)
    parts = (status["chosen_axioms"] or status["schedule"])["slices"]
    slices = [(part["prover"], part["strategy"], part["cut"], part["seconds"]) for part in parts]
    return {name: status.get(name) for name in FACTS} | {"by_prover": {}, "slices": slices}


def race(entrants: list[Cell], split: Split, work: Path) -> dict[Cell, dict]:
    """Runs all entrants on one problem before the next. Wall times are kept in `work` as they come."""
    problems, path = split.held_out, work / f"{split.name}-times.jsonl"
    work.mkdir(parents=True, exist_ok=True)
    with Runners([load_prover("vampire")], 4096) as runners, path.open("a", buffering=1) as log:
        times = {(digest, cell): seconds for digest, cell, seconds in map(json.loads, path.read_text().splitlines())}
        calibration = statistics.median(calibrate(runners["vampire"]) for _ in range(5))
        casc = cache(lambda: casc_slices(runners["vampire"], problems, max(RIVAL_BUDGETS), calibration))

        def seconds_of(cell: Cell, place: int) -> float | None:
            if cell.method == RIVAL:
                return proof_time(runners, problems[place], casc()[place], max(RIVAL_BUDGETS))
            database, file, started = folder_of(cell, work) / "store.db", problems[place].path, time.monotonic()
            if cell.method in (CHOSEN, ALL):
                try:
                    is_solved = slicewise.prove("live", file, db=database).solved
                except slicewise.InputError:  # every prover refuses it
                    is_solved = False
            else:
                arguments = ["prove", "live", file, "--db", database, *["--static"] * (cell.method == EXPORTED)]
                is_solved = not subprocess.call([sys.executable, "-m", "slicewise", *arguments], **QUIET)
            return round(time.monotonic() - started, 3) if is_solved else None

        def run(cells: list[Cell], place: int) -> dict:
            keys = {cell: (problems[place].digest, str(cell)) for cell in cells}
            return {key: seconds_of(cell, place) for cell, key in keys.items() if key not in times}

        for cell in entrants:  # so that all is loaded and stored
            seconds_of(cell, 0)
        cold = [cell for cell in entrants if cell.method == COLD]  # it loads on a second core
        for cells, jobs in (([cell for cell in entrants if cell not in cold], os.cpu_count()), (cold, 1)):
            with ThreadPoolExecutor(jobs) as threads:
                for found in threads.map(run, [cells] * len(problems), range(len(problems))):
                    log.writelines(json.dumps([*key, seconds]) + "\n" for key, seconds in found.items())
                    times |= found

    def solved(cell: Cell) -> dict[str, str]:
        own = [times[problem.digest, str(cell)] for problem in problems]
        cuts = {budget: budget for budget in RIVAL_BUDGETS[:-1]} if cell.method == RIVAL else {}
        cuts[max(RIVAL_BUDGETS) if cuts else 1] = float("inf")
        return {str(budget): packed([t is not None and t <= most for t in own]) for budget, most in cuts.items()}

    facts = {"problems": len(problems), "calibration": round(calibration, 3)}
    return {cell: facts | {"solved": solved(cell)} for cell in entrants}


if __name__ == "__main__":
    arguments = read_arguments(__doc__, "axioms")
    work = arguments.results.resolve() / "work"
    trained, raced = Records(arguments.results / TRAINED), Records(arguments.results / RACED)
    for name, provers in PROVERS.items():
        split = Split(arguments.problems, name, arguments.development)
        cells = [Cell(name, method, arguments.minutes, arguments.seed) for method in (CHOSEN, ALL, EXPORTED, COLD)]
        cells += [Cell(name, RIVAL)] * (provers == ["vampire"])
        wanted = [cell for cell in cells if re.search(arguments.only, str(cell))]
        for cell in wanted:
            if cell.method in (CHOSEN, ALL) and cell not in trained:
                trained.add(cell, train(cell, split, work))
        if (entrants := [cell for cell in wanted if cell not in raced]) and not arguments.no_race:
            for cell, record in race(entrants, split, work).items():
                raced.add(cell, record)
        show(trained, raced, split)
