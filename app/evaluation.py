"""The held-out result: the exported schedule and the prover alone, really run side by side."""

import random
import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np

from app.choosing import Chooser
from app.exports import Export
from app.watch import Watcher
from optimizer.holdout import paired_interval
from optimizer.values import ANSWERS, Aim, Goal, Outcome, Status
from prover_runner.problem import Problem
from prover_runner.runner import Runner

Contender = Callable[[Problem], Outcome]
_SHORTEST_DEFAULT_CAP = 120.0


def summarise(statuses: Mapping[str, Sequence[Status]], families: Sequence[str], goal: Goal) -> dict[str, Any]:
    """Counts for each contender, and the lead of `schedule` over each other one."""
    solved = {name: np.array([status in goal.statuses for status in row], bool) for name, row in statuses.items()}
    contenders: dict[str, Any] = {}
    for name, row in statuses.items():
        contenders[name] = {
            "solved": int(solved[name].sum()),
            "proofs": row.count(Status.PROVED),
            "models": row.count(Status.SATISFIABLE),
            "errors": row.count(Status.ERROR) + row.count(Status.CRASH),
        }
        if name != "schedule" and families:
            contenders[name] |= {
                "wins": int((solved["schedule"] & ~solved[name]).sum()),
                "losses": int((~solved["schedule"] & solved[name]).sum()),
                "lead": float(solved["schedule"].mean() - solved[name].mean()),
                "interval": paired_interval(solved["schedule"], solved[name], families),
            }
    return {"problems": len(families), "contenders": contenders}


@dataclass(frozen=True)
class Extras:
    """What runs beside the schedule and the prover alone."""

    slices: bool = False  # the slices one by one
    shuffles: int = 0  # everything again under so many shufflings
    chooser: Chooser | None = None  # each problem's own schedule


def _contenders(export: Export, runner: Runner, extras: Extras) -> dict[str, Contender]:
    schedule, prover = export.schedule, export.prover
    limit = schedule.budget * schedule.cores

    @cache  # a portfolio that is also the schedule runs once, or noise would seem to part them
    def whole(command: tuple[str, ...]) -> Contender:
        return lambda problem: runner.run(command, problem, limit)

    def one_by_one(problem: Problem) -> Outcome:
        spent = 0.0
        for part in schedule.slices:
            outcome = runner.run(prover.command(part.strategy), problem, part.seconds)
            spent += outcome.seconds
            if outcome.status in ANSWERS:
                break
        return Outcome(outcome.status, spent, outcome.detail)

    def own_schedule(problem: Problem) -> Outcome:
        assert extras.chooser
        own = extras.chooser.deliver(export.campaign, problem.features, Aim(schedule.budget, schedule.cores))
        return runner.run(replace(export, schedule=own.schedule).command(False, runner.scratch), problem, limit)

    @cache
    def shuffled(contender: Contender, seed: int) -> Contender:
        return lambda problem: contender(problem.shuffled(seed))

    commands = {"schedule": export.command(proof=False), **export.baselines()}
    if export.bypasses_file:
        commands["file"] = export.file_command(proof=False)
    contenders = {name: whole(tuple(command)) for name, command in commands.items()}
    contenders |= ({"slices": one_by_one} if extras.slices else {}) | ({"auto": own_schedule} if extras.chooser else {})
    seeds = range(1, extras.shuffles + 1)
    return contenders | {f"{name} #{seed}": shuffled(run, seed) for name, run in contenders.items() for seed in seeds}


def _spread(rows: Sequence[Sequence[Status]], goal: Goal) -> dict[str, Any]:
    """Of one contender, with a row for each shuffling."""
    solved = np.array([[status in goal.statuses for status in row] for row in rows], bool)
    counts = solved.sum(axis=1)
    return {
        "solved": counts.tolist(),
        "mean": float(counts.mean()),
        "deviation": float(counts.std(ddof=1)) if len(rows) > 1 else None,
        "always": int(solved.all(axis=0).sum()),
        "ever": int(solved.any(axis=0).sum()),
    }


def _race(
    contenders: Mapping[str, Contender],
    problems: Sequence[Problem],
    worst_case: float,
    cap: float,
    jobs: int,
    watcher: Watcher,
) -> dict[int, dict[str, Outcome]]:
    """Takes problems in a fixed random order while the cap is sure to hold, so those that run are a fair sample."""
    waiting = random.Random(0).sample(range(len(problems)), len(problems))
    results: dict[int, dict[str, Outcome]] = {}
    committed, lock = 0.0, threading.Lock()

    def work() -> None:
        nonlocal committed
        while True:
            with lock:
                if not waiting or committed + worst_case > cap:
                    return
                index, committed = waiting.pop(), committed + worst_case
            made = {contender: contender(problems[index]) for contender in dict.fromkeys(contenders.values())}
            outcomes = {name: made[contender] for name, contender in contenders.items()}
            with lock:
                results[index] = outcomes
                committed += sum(outcome.seconds for outcome in made.values()) - worst_case
                watcher.update(max(len(results), len(problems) * committed / cap), f"{len(results)} problems")

    watcher.begin("Evaluating", len(problems))
    threads = ThreadPoolExecutor(jobs)
    try:
        for future in [threads.submit(work) for _ in range(jobs)]:
            future.result()
    finally:
        threads.shutdown(wait=False)  # after an interrupt, closing the runner ends them
    return dict(sorted(results.items()))


def default_cap(train_time: float, budget: float) -> float:
    return max(train_time, _SHORTEST_DEFAULT_CAP, 20 * budget)


def evaluate(
    export: Export,
    problems: Sequence[Problem],
    families: Sequence[str],
    cap: float,
    jobs: int,
    watcher: Watcher,
    extras: Extras,
) -> dict[str, Any]:
    settings, schedule = export.campaign.settings, export.schedule
    with Runner(export.prover, settings.memory_mb * schedule.cores) as runner:
        contenders = _contenders(export, runner, extras)
        results = _race(contenders, problems, len(contenders) * schedule.budget * schedule.cores, cap, jobs, watcher)
    scored, refused, conflicts = [], [], []
    for index, outcomes in results.items():
        problem, statuses = problems[index], {outcome.status for outcome in outcomes.values()}
        if outcomes["default"].status is Status.ERROR and not statuses & ANSWERS:
            refused.append({"problem": problem.path.name, "message": outcomes["default"].detail})
        elif {Status.PROVED, Status.SATISFIABLE} <= {*statuses, problem.expected}:
            claims = {
                side.value: [name for name, o in outcomes.items() if o.status is side]
                for side in (Status.PROVED, Status.SATISFIABLE)
            }
            conflicts.append({"problem": problem.path.name, "header": problem.expected, **claims, "scored": False})
        else:
            scored.append(index)
    table = {name: [results[index][name].status for index in scored] for name in contenders}
    plain = {name: row for name, row in table.items() if "#" not in name}
    summary = summarise(plain, [families[index] for index in scored], settings.goal)
    for name, entry in summary["contenders"].items() if extras.shuffles else ():
        entry["shuffled"] = _spread([table[f"{name} #{seed + 1}"] for seed in range(extras.shuffles)], settings.goal)
    return {
        **summary,
        "budget": schedule.budget,
        "cores": schedule.cores,
        "cap": cap,
        "seconds": sum(outcome.seconds for outcomes in results.values() for outcome in set(outcomes.values())),
        "not_run": len(problems) - len(results),
        "refused": refused,
        "conflicts": conflicts,
    }
