"""Running a campaign's schedule on one problem."""

from pathlib import Path
from typing import Any

from app.choosing import deliver_for, might_choose
from app.delivery import deliver
from app.exports import Export
from app.store.campaigns import Campaign
from optimizer.errors import InputError
from optimizer.values import ANSWERS, Aim, Status
from prover_runner.glance import glance
from prover_runner.problem import Problem
from prover_runner.processes import Finished
from prover_runner.runner import Runner

_PROOF_BYTES = 2**28
_PRINTING_SECONDS = 30.0  # the schedule keeps to its budget by itself, and a long proof must not be cut off
_OPENING_SECONDS = 0.1
_SZS_WORDS = {
    Status.PROVED: "Theorem",
    Status.SATISFIABLE: "Satisfiable",
    Status.TIMEOUT: "Timeout",
    Status.GAVE_UP: "GaveUp",
    Status.MEMORY: "MemoryOut",
    Status.CRASH: "Error",
}


def _read(campaign: Campaign, path: Path) -> Problem:
    from prover_runner.problems import ProblemReader  # takes most of a second to load

    return ProblemReader(campaign.setup.library).read(path)


def _finish(export: Export, problem: Problem, runner: Runner) -> Finished:
    limit = export.schedule.cores * export.schedule.budget + _PRINTING_SECONDS
    return runner.finish(export.command(True, runner.scratch), problem, limit, _PROOF_BYTES)


def prove(campaign: Campaign, path: Path, aim: Aim, static: bool, binary: str | None) -> dict[str, Any]:
    problem = glance(path, campaign.setup.library) or _read(campaign, path)
    export, per_problem = Export.of(campaign, deliver(campaign, aim, binary).schedule, binary), False
    prover, finished = export.prover, None
    with Runner(prover, campaign.settings.memory_mb * aim.cores) as runner:
        if not static and might_choose(campaign, aim):
            if not problem.features:  # most problems are solved in less time than their features take to load
                first = prover.command(export.schedule.slices[0].strategy, proof=True)
                finished = runner.finish(first, problem, min(_OPENING_SECONDS, aim.budget / 10), _PROOF_BYTES)
            if not (finished and prover.outcome(finished).status in ANSWERS):
                own = deliver_for(campaign, problem.features or _read(campaign, path).features, aim, binary)
                per_problem, finished = own.per_problem, None
                export = Export.of(campaign, own.schedule, binary) if per_problem else export
        finished = finished or _finish(export, problem, runner)
    outcome = prover.outcome(finished)
    if outcome.status is Status.ERROR:
        _read(campaign, path)  # it names the line of a syntax error
        raise InputError(f"{path}: the prover refuses it: {outcome.detail}")
    answered = outcome.status in ANSWERS
    return {
        "problem": str(path),
        "status": outcome.status,
        "szs": outcome.detail if answered and outcome.detail else _SZS_WORDS[outcome.status],
        "seconds": outcome.seconds,
        "proof": prover.proof_in(finished.output) if answered else None,
        "per_problem": per_problem,
    }
