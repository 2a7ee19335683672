"""Built schedules as the store keeps them, and the budgets for which they are built."""

import math
import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from slicewise.app.store.cache import cached
from slicewise.app.store.campaigns import Campaign
from slicewise.optimizer.errors import InputError
from slicewise.optimizer.values import Cut, Objective, Origin, Schedule, ScheduleSpec, Slice, Strategy

_ANYTIME_BUDGETS = 16  # by default an anytime schedule lasts this many times the campaign's budget
# Static schedules are built for these budgets times a power of ten, and stretched to the budgets between them.
_ROUND_BUDGETS = (1, 1.2, 1.5, 1.8, 2, 2.5, 3, 3.6, 4, 4.5, 5, 6, 7, 8, 9, 10)
_MOST_PARSING = 0.75  # of the budget
_CHEAP_PARSING = 0.1  # of the shortest slice in a file
_ENOUGH_STEPS = 10  # with this many in the budget, a file solves as much as finer slices
_SELECTOR_RATIO = 4  # selectors are built for the campaign's budget times a power of this


@dataclass(frozen=True)
class BuiltSchedule:
    """A schedule, with what the reports say of how it came about."""

    schedule: Schedule
    longest_limits: Mapping[Strategy, float]  # the longest run of each strategy in training
    soundness: dict[str, Any]
    learned: bool = True  # false if it only repeats one of the prover's own modes
    per_problem: bool = False
    mode: str | None = None  # the prover's own mode, if training has not beaten it at this budget
    head_budget: float | None = None  # the seconds of the learned slices that run before that mode's
    parsing: float = 0.0  # the part of the budget that the slices leave for parsing the problem, once
    recorded: dict[str, int] | None = None  # for an import with unknown cells: what its slices are known to solve
    checked: bool = False  # whether its strategies have passed controls, which need the problem files

    def document(self) -> dict[str, Any]:
        """Returns the JSON that is stored. A slice names its strategy by its place in `strategies`."""
        fields = dict(vars(self))
        limits = fields.pop("longest_limits")
        slices = [vars(part) | {"strategy": list(limits).index(part.strategy)} for part in self.schedule.slices]
        strategies = [vars(strategy) | {"longest_limit": limit} for strategy, limit in limits.items()]
        return fields | {"schedule": vars(self.schedule) | {"slices": slices}, "strategies": strategies}

    @classmethod
    def of(cls, document: dict[str, Any]) -> "BuiltSchedule":
        fields = dict(document)
        limits = {
            Strategy(entry["name"], entry["options"], Origin(entry["origin"]), entry["prover"]): entry["longest_limit"]
            for entry in fields.pop("strategies")
        }
        schedule = fields.pop("schedule")
        slices = tuple(Slice(**part | {"strategy": list(limits)[part["strategy"]]}) for part in schedule["slices"])
        return cls(Schedule(**schedule | {"slices": slices}), limits, **fields)

    @property
    def cuts(self) -> list[Cut]:
        return list(dict.fromkeys(filter(None, (strategy.cut for strategy in self.schedule.strategies))))

    def with_slices(self, budget: float, slices: list[Slice], slowness: float) -> "BuiltSchedule":
        schedule = replace(self.schedule, budget=budget, slices=tuple(slices))
        return replace(self, schedule=schedule.marked(self.longest_limits.__getitem__, slowness))

    def scaled(self, budget: float, grid: float, slowness: float = 1.0) -> "BuiltSchedule":
        """Returns the same schedule, stretched or shrunk to another budget."""
        if budget == self.schedule.budget:
            return self
        from slicewise.optimizer.scheduling.frame import Frame  # noqa: PLC0415 (leaves the light path)

        parsing = parsing_within(budget, self.parsing * slowness, grid)
        slices = Frame(budget - parsing, grid, cores=self.schedule.cores).filled(self.schedule.slices)
        head = self.head_budget and round(self.head_budget * budget / self.schedule.budget, 6)
        return replace(self, parsing=parsing, head_budget=head).with_slices(budget, slices, slowness)


def parsing_within(budget: float, parsing: float, grid: float) -> float:
    """Returns the whole steps of a budget that are left for parsing, in seconds."""
    return round(min(round(parsing / grid), int(_MOST_PARSING * budget / grid)) * grid, 6)


def grid_of(campaign: Campaign, spec: ScheduleSpec) -> float:
    return (spec.in_file and campaign.file_grid) or campaign.grid


def script_runs_file(campaign: Campaign, budget: float) -> bool:
    """A script parses the problem anew for each slice, which pays only if that is cheap and a file holds few slices."""
    grid = campaign.file_grid
    return bool(grid and (campaign.provers[0].parsing > _CHEAP_PARSING * grid or round(budget / grid) >= _ENOUGH_STEPS))


def for_format(campaign: Campaign, spec: ScheduleSpec, form: str) -> ScheduleSpec:
    """Returns the request for a schedule that is shown or exported in this form."""
    in_file = script_runs_file(campaign, spec.budget) if form in ("sh", "why3") else form not in ("table", "json")
    return replace(spec, in_file=in_file and bool(campaign.file_grid))


def check_budget(budget: float, shortest: float) -> None:
    if budget < shortest:
        raise InputError(f"--budget {budget:g}s: this prover needs at least {shortest:g}s")


def spec_of(
    campaign: Campaign,
    budget: float | None = None,
    cores: int = 1,
    objective: Objective = Objective.COVERAGE,
    slowness: float = 1.0,
) -> ScheduleSpec:
    """Checks what a user asks for, and fills in the campaign's budget as the default."""
    budget = budget or campaign.settings.budget * (_ANYTIME_BUDGETS if objective is Objective.ANYTIME else 1)
    check_budget(budget, campaign.shortest_budget)
    if not 0.01 <= slowness <= 100:
        raise InputError("--slowness takes a number from 0.01 to 100")
    return ScheduleSpec(budget, cores, objective, slowness)


def static_spec(campaign: Campaign, spec: ScheduleSpec) -> ScheduleSpec:
    """Returns the request whose stored schedule serves `spec`: budget / slowness, rounded down to a round budget."""
    budget = round(spec.budget / spec.slowness, 6)
    power = 10.0 ** math.floor(math.log10(budget))
    rounded = [round(times * power, 6) for times in _ROUND_BUDGETS] + [campaign.settings.budget]
    below = max(candidate for candidate in rounded if candidate <= budget)
    return replace(spec, budget=max(below, campaign.shortest_budget), slowness=1.0)


def selector_spec(campaign: Campaign, spec: ScheduleSpec) -> ScheduleSpec:
    """Returns the request whose stored selector serves `spec`. Its budget is within a factor of 2 of the one asked."""
    own = campaign.settings.budget
    nearest = own * _SELECTOR_RATIO ** round(math.log(spec.budget / spec.slowness / own, _SELECTOR_RATIO))
    return ScheduleSpec(max(round(nearest, 6), campaign.shortest_budget), spec.cores, in_file=spec.in_file)


def static_kind(spec: ScheduleSpec) -> str:
    return f"{spec.objective} on {spec.cores}" + " in a file" * spec.in_file + " with cuts" * spec.with_cuts


def selector_kind(spec: ScheduleSpec) -> str:
    return f"selector on {spec.cores}" + " in a file" * spec.in_file


def stored_schedule(campaign: Campaign, spec: ScheduleSpec) -> BuiltSchedule | None:
    entry = cached(campaign, static_kind(spec), spec.budget)
    return BuiltSchedule.of(entry.document) if entry else None


def has_problem_files(campaign: Campaign) -> bool:
    return any(record.path and os.path.exists(record.path) for record in campaign.training)


def awaits_controls(campaign: Campaign, built: BuiltSchedule) -> bool:
    """Whether a schedule was stored without controls, which can now be run."""
    return not built.checked and has_problem_files(campaign)
