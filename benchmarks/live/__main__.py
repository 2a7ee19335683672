"""The headline benchmark: live Vampire on held-out families of four problem sets, counting proofs only.

It runs the cells that the results file lacks, and then prints the tables. An interrupted training is resumed.
"""

import argparse
import re
import tempfile
from pathlib import Path

import cells
import report
from measuring import Campaign, proof_times
from rival import casc_slices
from sets import Split

from slicewise.prover_runner.execution.calibration import calibrate
from slicewise.prover_runner.execution.runner import Runner
from slicewise.prover_runner.provers.registry import load_prover

FACTS = ("runs", "prover_seconds", "check_seconds", "growth")


def measure(cell: cells.Cell, split: Split, runner: Runner) -> dict:
    problems, calibration = split.held_out, calibrate(runner)
    record = {"problems": len(problems), "calibration": round(calibration, 4), "solved": {}}
    if cell.method == cells.RIVAL:
        longest = max(cells.RIVAL_BUDGETS)
        times = proof_times(runner, problems, casc_slices(runner, problems, longest, arguments.rate), longest)
        for budget in cells.RIVAL_BUDGETS:
            record["solved"][f"{budget} table"] = cells.packed([t is not None and t <= budget for t in times])
        return record
    is_release = cell.method == cells.RELEASE
    folder = arguments.work / re.sub(r"\W+", "-", f"{cell.set} {cell.method} {cell.minutes} {cell.seed}")
    campaign = Campaign(folder, arguments.release if is_release else None)
    method = cells.DEFAULT if is_release else cells.TUNED.get(cell.method, cell.method)
    status = campaign.train(split, method, cell.minutes, cell.seed)
    for budget, form in cell.forms:
        slices = [(part["strategy"], part["seconds"]) for part in campaign.schedule(budget, form)["slices"]]
        times = proof_times(runner, problems, [slices] * len(problems), budget)
        record["solved"][f"{budget} {form}"] = cells.packed([time is not None for time in times])
    return record | {name: status.get(name) for name in FACTS}


parser = argparse.ArgumentParser("python benchmarks/live", description=__doc__)
parser.add_argument("problems", type=Path, help="the folder that holds the four sets")
parser.add_argument("--release", type=Path, help="a checkout of 3bd8253; without it, that one's cells are skipped")
parser.add_argument("--rate", type=float, default=4400, help="Mi a second, as instruction_rate.py measures it")
parser.add_argument("--only", default="", help="runs only the cells whose `SET METHOD MINUTES SEED` has this pattern")
parser.add_argument("--results", type=Path, default=cells.RESULTS, help="name a new file to measure everything anew")
parser.add_argument("--work", type=Path, default=Path(tempfile.gettempdir(), "slicewise-live"), help="for the stores")
arguments = parser.parse_args()

for cell in cells.all_cells():
    wanted = re.search(arguments.only, " ".join(map(str, cell))) and (arguments.release or cell.method != cells.RELEASE)
    if wanted and cell not in cells.load(arguments.results):
        with Runner(load_prover("vampire", None), 4096) as runner:
            cells.append(arguments.results, cell, measure(cell, Split(arguments.problems, cell.set), runner))
report.show(cells.load(arguments.results), arguments.problems)
