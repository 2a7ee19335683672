"""The headline benchmark: live Vampire on held-out families of four problem sets, counting proofs only.

It trains the cells that the results lack, races their schedules, and prints the tables. It resumes where it stopped.
"""

import argparse
import re
from pathlib import Path

import cells
import report
from racing import race
from sets import SETS, Split
from training import train

parser = argparse.ArgumentParser("python benchmarks/live", description=__doc__)
parser.add_argument("problems", type=Path, help="the folder that holds the four sets")
parser.add_argument("--release", type=Path, help="a checkout of 3bd8253; without it, that one is not trained")
parser.add_argument("--only", default="", help="takes only the cells whose `SET METHOD MINUTES SEED` has this pattern")
parser.add_argument("--no-race", action="store_true", help="only trains, so that all schedules can race together later")
parser.add_argument("--results", type=Path, default=cells.RESULTS, help="name a new folder to measure everything anew")
parser.add_argument("--development", action="store_true", help="uses the development splits; give it new --results")
arguments = parser.parse_args()

work = arguments.results / "work"  # for the stores, and for a race that is under way
trained, raced = cells.Records(arguments.results / cells.TRAINED), cells.Records(arguments.results / cells.RACED)
splits = [Split(arguments.problems, name, arguments.development) for name in SETS]
for split in splits:
    wanted = [cell for cell in cells.cells_of(split.name) if re.search(arguments.only, str(cell))]
    for cell in wanted:
        if cell not in trained and cell.method != cells.RIVAL and (arguments.release or cell.method != cells.RELEASE):
            trained.add(cell, train(cell, split, work, arguments.release))
    entrants = [cell for cell in wanted if cell not in raced and (cell in trained or cell.method == cells.RIVAL)]
    if entrants and not arguments.no_race:
        for cell, record in race(entrants, trained, split, work).items():
            raced.add(cell, record)
report.show(raced, splits)
