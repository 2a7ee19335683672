"""Building what chooses by the problem: the selector, a script's rule, or any scheduler that the user names."""

from dataclasses import asdict, replace

import numpy as np

from slicewise.app.evidence.problems import reread
from slicewise.app.evidence.prover import prover_of
from slicewise.app.evidence.runs import Evidence
from slicewise.app.schedules.build import checked_build, learner_for, marked, nothing_solved
from slicewise.app.schedules.cache import BuiltSchedule
from slicewise.app.schedules.per_problem import Chooser, Features, selector_kind
from slicewise.app.system.progress import Watcher
from slicewise.optimizer.errors import InputError
from slicewise.optimizer.selection.auto.learned import Specialiser
from slicewise.optimizer.selection.registry import fit_scheduler
from slicewise.optimizer.selection.scenario import Probed, Scenario
from slicewise.optimizer.values import Branch, Schedule, ScheduleSpec, Slice
from slicewise.prover_runner.execution.runner import Runner
from slicewise.prover_runner.scripts.awk_features import count

_MOST_LIVE_STRATEGIES = 40  # each must be checked for soundness


def build_chooser(evidence: Evidence, spec: ScheduleSpec, binary: str | None = None) -> Chooser | None:
    campaign, key = evidence.campaign, (spec.budget, selector_kind(spec.cores), evidence.run_count)

    def build() -> Chooser | None:
        learner, most = learner_for(evidence, spec), _MOST_LIVE_STRATEGIES if campaign.settings.prover else None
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


def build_rule(evidence: Evidence, spec: ScheduleSpec, binary: str | None, watcher: Watcher) -> Branch | None:
    campaign = evidence.campaign
    if spec != ScheduleSpec(spec.budget, spec.cores):
        raise InputError("--branch takes neither --objective nor --slowness")
    with Runner(prover_of(campaign, binary), campaign.settings.memory_mb) as runner:
        problems = [replace(problem, shuffle=0) for problem in reread(campaign, campaign.training, watcher)]
        counts = np.array([count(runner.runnable(problem).path) for problem in problems])

    def build() -> Branch | None:
        learner = learner_for(evidence, spec)
        return Specialiser(learner).rule(counts[learner.curves.problems]) if learner else None

    return checked_build(evidence, build, lambda rule: dict.fromkeys(rule.strategies if rule else ()), binary)[0]


def build_with(
    evidence: Evidence, method: str, spec: ScheduleSpec, features: Features | None, binary: str | None
) -> tuple[BuiltSchedule, dict[str, object]]:
    """By a scheduler that is fitted now, with the settings that it chose."""
    campaign, frame = evidence.campaign, evidence.frame(spec.budget)
    if spec != ScheduleSpec(spec.budget):
        raise InputError(f"--method {method} takes no --cores, --objective or --slowness")
    values = np.array([[(features or {}).get(name) for name in campaign.setup.feature_names]], float)

    def build() -> tuple[BuiltSchedule, dict[str, object]]:
        scenario = replace(Scenario.of(evidence.table, frame.steps * frame.grid), grid=frame.grid)
        if not (kept := scenario.solved.any(axis=0) & evidence.table.worth_running()).any():
            raise nothing_solved(evidence, spec.budget)
        scheduler = fit_scheduler(method, scenario.on(kept), campaign.settings.seed)
        if scheduler.steps and (features is None or np.isnan(values).all()):
            raise InputError(f"--method {method} chooses by the features of a problem; give one with --problem")
        left, no = spec.budget - sum(seconds for _, seconds in scheduler.opening), np.zeros(1, bool)
        chosen = [*scheduler.opening, *scheduler.schedules(Probed(values, np.zeros(1), no, no), np.array([left]))[0]]
        slices = [Slice(scenario.strategies[row], frame.seconds(int(s / frame.grid + 1e-4))) for row, s in chosen]
        schedule = Schedule(spec.budget, marked(evidence, frame.filled(frame.cut(slices))))
        return BuiltSchedule(
            schedule, True, evidence.soundness(), bool(scheduler.steps), checked=True
        ), scheduler.settings

    return checked_build(evidence, build, lambda built: dict.fromkeys(built[0].schedule.strategies), binary)[0]
