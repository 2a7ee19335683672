"""Running a campaign's schedule on one problem."""

from pathlib import Path
from typing import Any

from app.choosing import deliver_for
from app.delivery import deliver
from app.exports import Export
from app.store.campaigns import Campaign
from optimizer.errors import InputError
from optimizer.values import ANSWERS, Aim, Status
from prover_runner.problems import ProblemReader
from prover_runner.runner import Runner

_PROOF_BYTES = 2**28
_PRINTING_SECONDS = 30.0  # the schedule keeps to its budget by itself, and a long proof must not be cut off
_SZS_WORDS = {
    Status.PROVED: "Theorem",
    Status.SATISFIABLE: "Satisfiable",
    Status.TIMEOUT: "Timeout",
    Status.GAVE_UP: "GaveUp",
    Status.MEMORY: "MemoryOut",
    Status.CRASH: "Error",
}


def prove(campaign: Campaign, path: Path, aim: Aim, static: bool, binary: str | None) -> dict[str, Any]:
    problem = ProblemReader(campaign.setup.library).read(path)
    delivery = deliver(campaign, aim, binary) if static else deliver_for(campaign, problem.features, aim, binary)
    export, limit = Export.of(campaign, delivery.schedule, binary), aim.cores * aim.budget + _PRINTING_SECONDS
    with Runner(export.prover, campaign.settings.memory_mb * aim.cores) as runner:
        finished = runner.finish(export.command(True, runner.scratch), problem, limit, _PROOF_BYTES)
    outcome = export.prover.outcome(finished)
    if outcome.status is Status.ERROR:
        raise InputError(f"{path}: the prover refuses it: {outcome.detail}")
    answered = outcome.status in ANSWERS
    word = outcome.detail if answered and outcome.detail else _SZS_WORDS[outcome.status]
    proof = export.prover.proof_in(finished.output) if answered else None
    return {
        "problem": str(path),
        "status": outcome.status,
        "szs": word,
        "seconds": outcome.seconds,
        "proof": proof,
        "per_problem": delivery.per_problem,
    }
