"""Live schedules over z3, cvc5, E 3 and Vampire, on the held-out families of why3 and metamath, counting proofs only.

It trains what the results lack, races the schedules and the provers' own modes, and prints the tables.
"""

import argparse
import json
import os
import re
import statistics
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from cells import DEFAULT, RACED, RESULTS, TRAINED, Cell, Records, packed, solved_in
from rival import casc_slices
from sets import Split
from training import FACTS, Campaign

from slicewise.optimizer.statistics.splits import paired_interval
from slicewise.optimizer.values import Status, Strategy
from slicewise.prover_runner.execution.calibration import calibrate
from slicewise.prover_runner.execution.runner import Call, Runners
from slicewise.prover_runner.execution.slices import SliceList
from slicewise.prover_runner.provers.registry import load_prover

USELESS = Path(__file__).resolve().with_name("useless")
# By set, the provers of each campaign. Its schedule is compared with each of the later ones, and with each mode.
TEAMS = {"why3": ("z3+cvc5+vampire", "cvc5", "z3"), "metamath": ("e+vampire", "e", "vampire")}
WITH_USELESS = ("cvc5+idle", "cvc5+weak")  # trained on why3 for 5 minutes, and not raced
# By set and mode: its prover, its strategy and its budgets. It runs once, since a short run is the start of a long one.
MODES = {
    "why3": {
        "cvc5 default": ("cvc5", "default", (1, 10)),
        "z3 default": ("z3", "default", (1,)),
        "casc as designed": ("vampire", None, (1,)),
    },
    "metamath": {
        "E --auto": ("e", "--auto", (1,)),
        "E --auto-schedule": ("e", "--auto-schedule --cpu-limit=4", (4,)),
        "casc as designed": ("vampire", None, (1, 4)),
    },
}


def train(cell: Cell, split: Split, work: Path) -> dict:
    provers = [str(USELESS / f"{p}.toml") if p in ("idle", "weak") else p for p in cell.method.split("+")]
    status = Campaign(work / re.sub(r"\W+", "-", str(cell))).train(split, DEFAULT, cell.minutes, cell.seed, provers)
    slices = [(part["prover"], part["strategy"], part["seconds"]) for part in status["schedule"]["slices"]]
    seconds = {name: round(own["prover_seconds"], 1) for name, own in status["by_prover"].items()}
    return {name: status.get(name) for name in FACTS} | {"by_prover": seconds, "slices": slices}


def race(entrants: list[Cell], trained: Records, split: Split, work: Path) -> dict[Cell, dict]:
    """Runs all entrants on one problem before the next, in CPU time. Times are kept in `work` as they come."""
    problems, modes, path = split.held_out, MODES[split.name], work / f"{split.name}-times.jsonl"
    budgets = {cell: modes[cell.method][2] if cell.method in modes else (1,) for cell in entrants}
    provers = [load_prover(name, higher_order=True) for name in TEAMS[split.name][0].split("+")]
    work.mkdir(parents=True, exist_ok=True)
    with Runners(provers, 4096) as runners, path.open("a", buffering=1) as log:
        times = {tuple(key): time for *key, time in map(json.loads, path.read_text().splitlines())}
        calibration = statistics.median(calibrate(runners["vampire"]) for _ in range(5))
        has_casc = any(cell.method == "casc as designed" for cell in entrants)
        casc = casc_slices(runners["vampire"], problems, 4, calibration) if has_casc else []

        def slices_of(cell: Cell, place: int) -> list[tuple[str, str, float]]:
            if cell.method not in modes:
                return trained[cell]["slices"]
            prover, name, _ = modes[cell.method]
            return [(prover, *part) for part in ([(name, max(budgets[cell]))] if name else casc[place])]

        def key_of(cell: Cell, place: int) -> tuple:
            return (
                problems[place].digest,
                str(cell),
                zlib.crc32(json.dumps(trained.get(cell, {}).get("slices")).encode()),
            )

        def proof_time(cell: Cell, place: int) -> float | None:
            calls = [(Call.of(runners[p].prover, Strategy(name, {})), s) for p, name, s in slices_of(cell, place)]
            finished, call, _ = SliceList(calls, max(budgets[cell]), by_cpu=True).run(runners, problems[place])
            is_proved = runners[call.prover].prover.outcome(finished).status is Status.PROVED
            return round(finished.seconds, 3) if is_proved else None

        def run(place: int) -> dict:
            return {key_of(c, place): proof_time(c, place) for c in entrants if key_of(c, place) not in times}

        with ThreadPoolExecutor(os.cpu_count()) as threads:
            for found in threads.map(run, range(len(problems))):
                log.writelines(json.dumps([*key, time]) + "\n" for key, time in found.items())
                times |= found

        def solved(cell: Cell, budget: float) -> str:
            own = [times[key_of(cell, place)] for place in range(len(problems))]
            return packed([time is not None and (time <= budget or budget == max(budgets[cell])) for time in own])

        facts = {"problems": len(problems), "calibration": round(calibration, 3)}
        return {cell: facts | {"solved": {str(b): solved(cell, b) for b in budgets[cell]}} for cell in entrants}


def show(trained: Records, raced: Records, split: Split) -> None:
    rows = {
        f"{cell.method}{f' after {cell.minutes:g} min, seed {cell.seed}' * bool(cell.minutes)}, {key} s": solved_in(
            record, key
        )
        for cell, record in raced.items()
        for key in record["solved"]
        if cell.set == split.name
    }
    families = split.families([problem.path for problem in split.held_out])
    for name, solved in rows.items():
        print(f"{split.name}: {name}: {solved.sum()} of {len(solved)}")
        for other, theirs in rows.items() if "after" in name else ():
            if other != name:
                low, high = (
                    100 * len(solved) * bound / theirs.sum() for bound in paired_interval(solved, theirs, families)
                )
                print(f"    {solved.sum() / theirs.sum() - 1:+.1%} ({low:+.1f} to {high:+.1f}) over {other}")
    for cell, record in trained.items():
        if cell.set == split.name and len(record["by_prover"]) > 1:
            shares = (
                f"{name} {seconds / record['prover_seconds']:.1%}" for name, seconds in record["by_prover"].items()
            )
            print(f"{cell}: of the train time, {', '.join(shares)}")


def read_arguments(description: str, folder: str) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("problems", type=Path, help="the folder that holds the sets")
    parser.add_argument(
        "--only", default="", help="takes only the cells whose `SET METHOD MINUTES SEED` has this pattern"
    )
    parser.add_argument("--minutes", type=float, default=20)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--no-race", action="store_true", help="only trains, so that all can race together later")
    parser.add_argument("--results", type=Path, default=RESULTS.with_name(folder))
    parser.add_argument("--development", action="store_true", help="uses the development splits; give it new --results")
    return parser.parse_args()


if __name__ == "__main__":
    arguments = read_arguments(__doc__, "provers")
    work = arguments.results / "work"
    trained, raced = Records(arguments.results / TRAINED), Records(arguments.results / RACED)
    for name, teams in TEAMS.items():
        split = Split(arguments.problems, name, arguments.development)
        schedules = [Cell(name, team, arguments.minutes, arguments.seed) for team in teams]
        unraced = [Cell(name, team, 5, arguments.seed) for team in WITH_USELESS if name == "why3"]
        wanted = [
            c
            for c in (*schedules, *unraced, *(Cell(name, mode) for mode in MODES[name]))
            if re.search(arguments.only, str(c))
        ]
        for cell in wanted:
            if cell.minutes and cell not in trained:
                trained.add(cell, train(cell, split, work))
        if (entrants := [c for c in wanted if c not in raced and c not in unraced]) and not arguments.no_race:
            for cell, record in race(entrants, trained, split, work).items():
                raced.add(cell, record)
        show(trained, raced, split)
