"""A campaign's schedule against Vampire's casc in three forms, on its held-out problems, counting proofs only.

python benchmarks/portfolios.py CAMPAIGN SECONDS RATE FORM...

The schedule keeps the campaign's budget, and each FORM gets SECONDS. Without instruction counters casc is weaker than
it was designed to be: its slices last too long, and those with `sil` run without LRS.

  plain     as it runs here
  lrs       with its instruction limits removed, so that LRS works towards the end of each slice
  designed  each slice gets its instructions as CPU time at RATE (Mi a second), and `sil` becomes `stl` at that rate
"""

import os
import re
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial

from slicewise.app.evaluation.holdout import summarise
from slicewise.app.evidence.problems import StoredProblems
from slicewise.app.evidence.prover import needs_of
from slicewise.app.schedules.cache import static_schedule
from slicewise.app.schedules.export import Export
from slicewise.app.store.campaigns import Campaign
from slicewise.app.store.database import Database
from slicewise.app.system.progress import Watcher
from slicewise.optimizer.values import ANSWERS, Goal, Status
from slicewise.prover_runner.execution.runner import Runner
from slicewise.prover_runner.problems.problem import Problem
from slicewise.prover_runner.provers.vampire.strings import decode, encode

campaign = Campaign.named(Database(os.environ.get("SLICEWISE_DB")), sys.argv[1])
seconds, rate, forms = float(sys.argv[2]), float(sys.argv[3]), sys.argv[4:]
records = campaign.held_out
problems = StoredProblems(campaign).all_unchanged(records, Watcher())
export = Export.of(campaign, static_schedule(campaign).schedule)
prover, budget = export.prover, campaign.settings.budget
casc = prover.baselines(needs_of(campaign), seconds)["casc"]


def by_the_wall(command: list[str], limit: float, problem: Problem) -> Status:
    return runner.run(command, problem, limit, wall_seconds=limit).status


def listed(problem: Problem, limit: float) -> list[dict[str, str]]:
    output = runner.finish([*casc, "--forced_options", "al=1", "-t", "1D"], problem, limit, 2**21).output
    return [decode(line)[0] for line in re.findall(r"^% (\S+) on \S+ for \(", output, re.MULTILINE)]


@cache
def whole_list(first: str) -> list[dict[str, str]]:
    """casc has a list for each kind of problem, which its first slice tells. An easy problem cuts it short."""
    return max((listed(problem, 1) for problem in kinds[first][:: len(kinds[first]) // 12 + 1]), key=len)


def first_slice(problem: Problem) -> str:
    return "".join(encode(options | {"random_seed": "1"}) for options in listed(problem, 0.08)[:1])


def as_designed(problem: Problem) -> Status:
    """A portfolio parses once, so each slice's own parsing is not charged."""
    parsing = runner.finish([prover.binary, "--mode", "profile"], problem, seconds).seconds
    left, status = seconds - parsing, Status.TIMEOUT
    for options in whole_list(firsts[problem.digest]):
        if left <= 0 or status in ANSWERS:
            break
        horizon = {"stl": f"{max(round(10 * int(options['sil']) / rate), 1)}d", "lftc": "0"} if "sil" in options else {}
        line = encode({name: value for name, value in options.items() if name not in ("al", "i", "sil")} | horizon)
        limit = parsing + min(int(options["i"]) / rate, left)
        outcome = runner.run([prover.binary, "--proof", "off", "--decode", f"{line}_0"], problem, limit)
        left, status = left - max(outcome.seconds - parsing, 0), outcome.status
    return status


contenders: dict[str, Callable[[Problem], Status]] = {
    "schedule": partial(by_the_wall, export.command(proof=False), budget),
    "plain": partial(by_the_wall, casc, seconds),
    "lrs": partial(by_the_wall, [*casc, "--forced_options", "sil=0:i=0"], seconds),
    "designed": as_designed,
}
with Runner(prover, campaign.settings.memory_mb) as runner, ThreadPoolExecutor(2) as threads:
    firsts = dict(zip((problem.digest for problem in problems), threads.map(first_slice, problems), strict=True))
    kinds = {first: [problem for problem in problems if firsts[problem.digest] == first] for first in firsts.values()}
    print("Problems of each kind, and their slices:", [(len(kinds[f]), len(whole_list(f))) for f in kinds if f])
    kept = [index for index, problem in enumerate(problems) if firsts[problem.digest]]  # Vampire refuses the others
    names = ["schedule", *forms]
    rows = list(threads.map(lambda index: [contenders[name](problems[index]) for name in names], kept))
table = dict(zip(names, map(list, zip(*rows, strict=True)), strict=True))
print(f"{len(kept)} problems, the schedule at {budget:g} s and casc at {seconds:g} s")
for name, result in summarise(table, [records[index].family for index in kept], Goal.PROOF)["contenders"].items():
    print(name, result)
