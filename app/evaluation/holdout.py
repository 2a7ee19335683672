"""The live evaluation: the exported schedule and the prover's own modes run side by side, and are compared."""

import random
import threading
from collections.abc import Container, Iterable, Mapping, Sequence, Set
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from slicewise.app.evaluation.contenders import Attempt, Contender, Extras, OwnModes, all_contenders, sound_modes
from slicewise.app.evidence.checks import SoundnessChecker
from slicewise.app.evidence.runs import Evidence
from slicewise.app.schedules.export import Export
from slicewise.app.system.progress import Watcher
from slicewise.optimizer.statistics.splits import paired_interval
from slicewise.optimizer.values import ANSWERS, EVEN_SPLIT, Goal, Outcome, Status, Strategy
from slicewise.prover_runner.execution.runner import Runners
from slicewise.prover_runner.problems.problem import Problem
from slicewise.prover_runner.scripts.adapter import Script
from slicewise.prover_runner.soundness.cross_check import CrossChecker, WitnessVotes

Attempts = dict[int, dict[str, Attempt]]  # by problem and contender
_SHORTEST_DEFAULT_CAP = 120.0
_RECHECK_SHARE = 0.01  # of the cap: the extra CPU time for confirming answers
_LEAST_RECHECK_SECONDS = 10.0
_WITNESS_SHARE = 0.25  # of the budget: the limit of each run that may confirm an answer
_LEAST_WITNESS_SECONDS = 0.1


def summarise(statuses: Mapping[str, Sequence[Status]], families: Sequence[str], goal: Goal) -> dict[str, Any]:
    """Given each contender's status on each problem, returns its counts, and the lead of `schedule` over it."""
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


def _spread(rows: Sequence[Sequence[Status]], goal: Goal) -> dict[str, Any]:
    """Describes how one contender's results vary. There is a row of statuses for each shuffling."""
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
) -> Attempts:
    """Runs all contenders on one problem after another, while `worst_case` more CPU seconds still fit in `cap`.

    The order is random but fixed, so the problems that are reached are a fair sample.
    """
    waiting = random.Random(0).sample(range(len(problems)), len(problems))
    results: Attempts = {}
    committed = 0.0
    lock = threading.Lock()

    def work() -> None:
        nonlocal committed
        while True:
            with lock:
                if not waiting or committed + worst_case > cap:
                    return
                index = waiting.pop()
                committed += worst_case
            made = {contender: contender(problems[index]) for contender in dict.fromkeys(contenders.values())}
            with lock:
                results[index] = {name: made[contender] for name, contender in contenders.items()}
                committed += sum(attempt.outcome.seconds for attempt in made.values()) - worst_case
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


def _suspect(
    problem: Problem, attempts: Mapping[str, Attempt], defaults: Container[str], unlike_default: Set[str]
) -> str | None:
    """Returns the contender whose answer needs a re-check, or None if the answer is already confirmed.

    The problem's header confirms it, and so do two provers. So does a default mode together with a contender that does
    not contain that mode. Agreement between two portfolios does not, since they may share an unsound strategy.
    """
    answers = {name: a.outcome for name, a in attempts.items() if a.outcome.status in ANSWERS and "#" not in name}
    suspect = min(answers, key=lambda name: (name not in defaults, answers[name].seconds), default=None)
    provers = {attempts[name].call.prover for name in answers} - {Script.name}
    agreed = len(provers) > 1 or (suspect in defaults and not unlike_default.isdisjoint(answers))
    return None if suspect is None or agreed or problem.expected is answers[suspect].status else suspect


def _even_split(table: Mapping[str, Sequence[Outcome]], modes: OwnModes, goal: Goal, seconds: float) -> list[Status]:
    """Returns each problem's status if the provers share `seconds` equally, each with the mode that solves most.

    It needs no runs: a mode solves in its share what it has solved within that time.
    """
    provers = set(modes.provers.values())

    def in_share(name: str) -> list[Status]:
        return [o.status if o.seconds <= seconds / len(provers) else Status.TIMEOUT for o in table[name]]

    shares = ([in_share(name) for name, own in modes.provers.items() if own == prover] for prover in provers)
    best = [max(rows, key=lambda row: sum(status in goal.statuses for status in row)) for rows in shares]
    return [next((s for s in statuses if s in ANSWERS), Status.TIMEOUT) for statuses in zip(*best, strict=True)]


def _recheck(
    suspects: Mapping[int, str],
    results: Attempts,
    problems: Sequence[Problem],
    cross_checker: CrossChecker,
    checker: SoundnessChecker,
    defaults: Mapping[str, Strategy],
    budget: float,
    allowance: float,
) -> dict[int, WitnessVotes]:
    """Re-checks answers in random order, the default mode's last, until `allowance` CPU seconds are spent."""
    findings = {}
    for index in sorted(random.Random(0).sample(list(suspects), len(suspects)), key=lambda i: suspects[i] in defaults):
        if cross_checker.seconds > allowance:
            break
        outcome, call, excerpt = results[index][name := suspects[index]]
        witnesses = checker.witnesses(defaults[name]) if name in defaults else checker.plain_witnesses(call.prover)
        limits = 0.05 + 2 * outcome.seconds, max(_WITNESS_SHARE * budget, _LEAST_WITNESS_SECONDS)
        findings[index] = cross_checker.recheck(call, excerpt or problems[index], outcome.status, witnesses, limits)
    return findings


def _conflict(problem: Problem, attempts: Mapping[str, Attempt], finding: WitnessVotes | None) -> dict[str, Any] | None:
    claims = {
        side.value: [name for name, attempt in attempts.items() if attempt.outcome.status is side]
        for side in (Status.PROVED, Status.SATISFIABLE)
    }
    if finding and finding.contradicting:
        claims = {side: names or ["a re-check"] for side, names in claims.items()}
    if not all(names or problem.expected == side for side, names in claims.items()):
        return None
    return {"problem": problem.path.name, "header": problem.expected, **claims, "scored": False}


def _refusal(problem: Problem, attempts: Mapping[str, Attempt], defaults: Iterable[str]) -> dict[str, Any] | None:
    plainest = [attempts.get(name, attempts["schedule"]).outcome for name in defaults]
    is_answered = any(attempt.outcome.status in ANSWERS for attempt in attempts.values())
    if is_answered or any(outcome.status is not Status.ERROR for outcome in plainest):
        return None
    return {"problem": problem.path.name, "message": plainest[0].detail}


def evaluate(
    export: Export,
    problems: Sequence[Problem],
    families: Sequence[str],
    cap: float,
    jobs: int,
    watcher: Watcher,
    extras: Extras,
) -> dict[str, Any]:
    """Returns the `evaluation` document. Nothing that it finds on these problems goes back into the campaign."""
    campaign, schedule = export.campaign, export.schedule
    goal = campaign.settings.goal
    evidence = Evidence(campaign)
    provers = export.provers.values()
    with Runners([*provers, Script(provers)], campaign.settings.memory_mb * schedule.cores) as runners:
        watcher.begin("Checking the prover's own modes", 1)
        checker = SoundnessChecker(evidence, runners)
        cross_checker = CrossChecker(runners)
        own_modes = sound_modes(export, evidence, checker, jobs)
        contenders = all_contenders(export, own_modes, checker, runners, extras)
        for runner in runners.values():  # or the first contender would pay for their start
            runner.supervisors.start(jobs)
        results = _race(contenders, problems, len(contenders) * schedule.budget * schedule.cores, cap, jobs, watcher)
        watcher.begin("Confirming answers", 1)
        defaults = {campaign.label(name, "default"): basics.plain[0] for name, basics in checker.basics.items()}
        unlike = own_modes.calls.keys() - defaults.keys()
        if set(defaults.values()).isdisjoint(schedule.strategies):
            unlike.add("schedule")
        suspects = {i: name for i, a in results.items() if (name := _suspect(problems[i], a, defaults, unlike))}
        allowance = max(_RECHECK_SHARE * min(cap, default_cap(campaign.settings.train_time, 0)), _LEAST_RECHECK_SECONDS)
        findings = _recheck(suspects, results, problems, cross_checker, checker, defaults, schedule.budget, allowance)
    refused = {i: found for i, attempts in results.items() if (found := _refusal(problems[i], attempts, defaults))}
    conflicts = {i: found for i, a in results.items() if (found := _conflict(problems[i], a, findings.get(i)))}
    scored = [index for index in results if index not in refused and index not in conflicts]
    outcomes = {name: [results[index][name].outcome for index in scored] for name in contenders}
    table = {name: [outcome.status for outcome in row] for name, row in outcomes.items()}
    if len(set(own_modes.provers.values())) > 1:
        table[EVEN_SPLIT] = _even_split(outcomes, own_modes, goal, schedule.budget * schedule.cores)
    summary = summarise(
        {name: row for name, row in table.items() if "#" not in name}, [families[i] for i in scored], goal
    )
    for name, entry in summary["contenders"].items():
        solved = [index for index, status in zip(scored, table[name], strict=True) if status in goal.statuses]
        entry["unconfirmed"] = [problems[i].path.name for i in solved if i in findings and not findings[i].confirmed]
        entry["not_rechecked"] = sum(index in suspects and index not in findings for index in solved)
        if extras.shuffles and name in contenders:
            entry["shuffled"] = _spread([table[f"{name} #{seed + 1}"] for seed in range(extras.shuffles)], goal)
    trained = {record.family for record in campaign.training}
    made = [{id(attempt): attempt for attempt in attempts.values()}.values() for attempts in results.values()]
    return {
        **summary,
        "budget": schedule.budget,
        "cores": schedule.cores,
        "cap": cap,
        "seconds": sum(attempt.outcome.seconds for attempts in made for attempt in attempts),
        "not_run": len(problems) - len(results),
        "refused": list(refused.values()),
        "conflicts": list(conflicts.values()),
        "left_out": own_modes.left_out,
        "rechecked": len(findings),
        "recheck_seconds": cross_checker.seconds,
        "of_trained_families": sum(families[index] in trained for index in scored),
    }
