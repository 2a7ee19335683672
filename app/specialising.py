"""Building what chooses by the problem: the selector, a script's rule, or any scheduler that the user names."""

from dataclasses import asdict, replace

import numpy as np

from app.building import checked_build, learner_for, marked, nothing_solved
from app.choosing import Chooser, Features, selector_kind
from app.delivery import Delivery
from app.evidence import Evidence
from app.provers import prover_of
from app.reading import reread
from app.watch import Watcher
from optimizer.errors import InputError
from optimizer.selection import fit_scheduler
from optimizer.selection.learned import Specialiser
from optimizer.selection.scenario import Probed, Scenario
from optimizer.values import Aim, Branch, Schedule, Slice
from prover_runner.counting import count
from prover_runner.runner import Runner

_MOST_LIVE_STRATEGIES = 40  # each must be checked for soundness


def build_chooser(evidence: Evidence, aim: Aim, binary: str | None = None) -> Chooser | None:
    campaign, key = evidence.campaign, (aim.budget, selector_kind(aim.cores), evidence.run_count)

    def build() -> Chooser | None:
        learner, most = learner_for(evidence, aim), _MOST_LIVE_STRATEGIES if campaign.settings.prover else None
        if not (found := learner and Specialiser(learner).selector(evidence.table.features, most)):
            return None
        return Chooser(*found, [evidence.table.longest_limit(strategy) for strategy in found[1]], evidence.soundness())

    chooser, sound = checked_build(
        evidence, build, lambda built: dict.fromkeys(built.strategies if built else ()), binary
    )
    if sound and chooser:
        document = {
            "strategies": [asdict(strategy) for strategy in chooser.strategies],
            "longest_limits": chooser.longest_limits,
            "soundness": chooser.soundness,
        }
        campaign.store_schedule(*key, document, chooser.selector.to_bytes())
    elif sound:
        campaign.store_schedule(*key, {})
    return chooser


def build_rule(evidence: Evidence, aim: Aim, binary: str | None, watcher: Watcher) -> Branch | None:
    campaign = evidence.campaign
    if aim != Aim(aim.budget, aim.cores):
        raise InputError("--branch takes neither --objective nor --slowness")
    with Runner(prover_of(campaign, binary), campaign.settings.memory_mb) as runner:
        problems = [replace(problem, shuffle=0) for problem in reread(campaign, campaign.training, watcher)]
        counts = np.array([count(runner.runnable(problem).path) for problem in problems])

    def build() -> Branch | None:
        learner = learner_for(evidence, aim)
        return Specialiser(learner).rule(counts[learner.curves.problems]) if learner else None

    return checked_build(evidence, build, lambda rule: dict.fromkeys(rule.strategies if rule else ()), binary)[0]


def build_with(
    evidence: Evidence, method: str, aim: Aim, features: Features | None, binary: str | None
) -> tuple[Delivery, dict[str, object]]:
    """By a scheduler that is fitted now, with the settings that it chose."""
    campaign, frame = evidence.campaign, evidence.frame(aim.budget)
    if aim != Aim(aim.budget):
        raise InputError(f"--method {method} takes no --cores, --objective or --slowness")
    values = np.array([[(features or {}).get(name) for name in campaign.setup.feature_names]], float)

    def build() -> tuple[Delivery, dict[str, object]]:
        scenario = replace(Scenario.of(evidence.table, frame.steps * frame.grid), grid=frame.grid)
        if not (kept := scenario.solved.any(axis=0) & evidence.table.worth_running()).any():
            raise nothing_solved(evidence, aim.budget)
        scheduler = fit_scheduler(method, scenario.on(kept), campaign.settings.seed)
        if scheduler.steps and (features is None or np.isnan(values).all()):
            raise InputError(f"--method {method} chooses by the features of a problem; give one with --problem")
        left, no = aim.budget - sum(seconds for _, seconds in scheduler.opening), np.zeros(1, bool)
        chosen = [*scheduler.opening, *scheduler.schedules(Probed(values, np.zeros(1), no, no), np.array([left]))[0]]
        slices = [Slice(scenario.strategies[row], frame.seconds(int(s / frame.grid + 1e-4))) for row, s in chosen]
        schedule = Schedule(aim.budget, marked(evidence, frame.filled(frame.cut(slices))))
        return Delivery(schedule, True, evidence.soundness(), bool(scheduler.steps), checked=True), scheduler.settings

    return checked_build(evidence, build, lambda built: dict.fromkeys(built[0].schedule.strategies), binary)[0]
