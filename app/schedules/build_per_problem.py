"""Building schedules that depend on the problem: `auto`, a rule for a script, or any scheduler that the user names."""

from dataclasses import replace

import numpy as np

from slicewise.app.evidence.problems import StoredProblems
from slicewise.app.evidence.prover import Binaries, provers_of
from slicewise.app.evidence.runs import Evidence
from slicewise.app.schedules.build import build_until_sound, described, frame_of, learner_for, nothing_solved
from slicewise.app.schedules.per_problem import Features, PerProblem
from slicewise.app.schedules.stored import BuiltSchedule, selector_kind
from slicewise.app.store import cache
from slicewise.app.store.campaigns import Campaign
from slicewise.app.system.progress import Watcher
from slicewise.optimizer.arrays import Floats
from slicewise.optimizer.errors import InputError
from slicewise.optimizer.selection.auto.learning import learn_auto
from slicewise.optimizer.selection.auto.rule import learn_rule
from slicewise.optimizer.selection.auto.validation import CrossValidation
from slicewise.optimizer.selection.registry import fit_scheduler
from slicewise.optimizer.selection.scenario import Probed, Scenario
from slicewise.optimizer.values import Branch, Schedule, ScheduleSpec, Slice
from slicewise.prover_runner.execution.runner import Runner
from slicewise.prover_runner.scripts.awk_features import count

_MOST_LIVE_STRATEGIES = 40  # beside the opening's, since each must pass the soundness checks


def _at_no_cost(features: Floats) -> Probed:
    never = np.zeros(len(features), bool)
    return Probed(features, np.zeros(len(features)), never, never)


def build_auto(source: Campaign | Evidence, spec: ScheduleSpec, binaries: Binaries = ()) -> PerProblem | None:
    """Builds and stores `auto`. Returns None if cross-validation shows no gain over the static schedule."""
    evidence = source if isinstance(source, Evidence) else Evidence(source)
    campaign = evidence.campaign

    def build() -> PerProblem | None:
        if not (learner := learner_for(evidence, spec)):
            return None
        features = _at_no_cost(evidence.table.features[learner.curves.problems])
        if not (learned := learn_auto(CrossValidation.of(learner), [features])):
            return None
        strategies = learner.curves.strategies
        most_used = np.argsort(-learned.usage, kind="stable")[: _MOST_LIVE_STRATEGIES if campaign.is_live else None]
        rows = sorted({*most_used.tolist(), *(row for row, _ in learned.opening)})
        selector = replace(
            learned.selector, time=learned.selector.time[:, rows], chance=learned.selector.chance[:, rows]
        )
        slices = [Slice(strategies[row], seconds) for row, seconds in learned.opening]
        parsing = round(spec.budget - learner.frame.budget, 6)
        slices = learner.insured(slices, learned.opening_budget)
        opening = Schedule(round(learned.opening_budget + parsing, 6), tuple(slices), cores=spec.cores)
        choices = [strategies[row] for row in rows]
        stored = described(evidence, opening, choices, per_problem=True, checked=True, parsing=parsing)
        return PerProblem(stored, spec.budget, selector.to_bytes())

    auto, sound = build_until_sound(
        evidence, build, lambda built: dict.fromkeys(built.stored.longest_limits if built else ()), binaries
    )
    if sound:
        entry = (auto.stored.document(), auto.arrays) if auto else ({}, None)
        cache.put(campaign, selector_kind(spec), spec.budget, evidence.run_count, *entry)
    return auto


def build_rule(campaign: Campaign, spec: ScheduleSpec, binaries: Binaries, watcher: Watcher) -> Branch | None:
    """Builds the decision tree of a `--branch` script. Returns None if cross-validation shows no gain."""
    if spec != ScheduleSpec(spec.budget, spec.cores, in_file=spec.in_file):
        raise InputError("--branch takes neither --objective nor --slowness")
    evidence = Evidence(campaign)
    with Runner(next(iter(provers_of(campaign, binaries).values())), campaign.settings.memory_mb) as runner:
        problems = StoredProblems(campaign).all_unchanged(campaign.training, watcher)
        counts = np.array([count(runner.runnable(replace(problem, shuffle=0)).path) for problem in problems])

    def build() -> Branch | None:
        if not (learner := learner_for(evidence, spec)):
            return None
        rule = learn_rule(CrossValidation.of(learner), counts[learner.curves.problems])
        return rule and rule.changed(
            lambda leaf: replace(
                leaf, budget=spec.budget, slices=tuple(learner.insured(list(leaf.slices), leaf.budget))
            )
        )

    return build_until_sound(evidence, build, lambda rule: dict.fromkeys(rule.strategies if rule else ()), binaries)[0]


def build_with(
    campaign: Campaign, method: str, spec: ScheduleSpec, features: Features | None, binaries: Binaries
) -> tuple[BuiltSchedule, dict[str, object]]:
    """Fits the scheduler that `method` names. Returns its schedule for the problem, and the settings that it chose."""
    if spec != ScheduleSpec(spec.budget, in_file=spec.in_file):
        raise InputError(f"--method {method} takes no --cores, --objective or --slowness")
    evidence = Evidence(campaign)
    frame = frame_of(evidence, spec)
    values = np.array([[(features or {}).get(name) for name in campaign.setup.feature_names]], float)

    def build() -> tuple[BuiltSchedule, dict[str, object]]:
        scenario = replace(Scenario.of(evidence.table_for(False), frame.steps * frame.grid), grid=frame.grid)
        if not (kept := scenario.solved.any(axis=0) & evidence.table.worth_running()).any():
            raise nothing_solved(evidence, spec.budget)
        scheduler = fit_scheduler(method, scenario.on(kept), campaign.settings.seed)
        if scheduler.steps and np.isnan(values).all():
            raise InputError(f"--method {method} chooses by the features of a problem; give one with --problem")
        left = frame.budget - sum(seconds for _, seconds in scheduler.opening)
        chosen = [*scheduler.opening, *scheduler.schedules(_at_no_cost(values), np.array([left]))[0]]
        slices = [Slice(scenario.strategies[row], frame.seconds(int(s / frame.grid + 1e-4))) for row, s in chosen]
        schedule = Schedule(spec.budget, tuple(frame.filled(frame.cut(slices))))
        parsing = round(spec.budget - frame.budget, 6)
        built = described(evidence, schedule, per_problem=bool(scheduler.steps), checked=True, parsing=parsing)
        return built, scheduler.settings

    return build_until_sound(evidence, build, lambda built: dict.fromkeys(built[0].schedule.strategies), binaries)[0]
