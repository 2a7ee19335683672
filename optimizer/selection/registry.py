"""Schedulers that learn from recorded runs and may choose by the problem."""

from typing import TYPE_CHECKING, Any

from slicewise.optimizer.methods import parse_method

if TYPE_CHECKING:
    from slicewise.optimizer.selection.base import Scheduler
    from slicewise.optimizer.selection.scenario import Scenario

SCHEDULERS = {
    name: f"{__package__}.{place}"
    for name, place in {
        "auto": "auto.scheduler:Auto",
        "static": "static:Static",
        "aspeed": "static:Aspeed",
        "sunny": "baselines.sunny:Sunny",
        "tsunny": "baselines.sunny:TunedSunny",
        "isa": "baselines.nearest:Isa",
        "cphydra": "baselines.nearest:CpHydra",
        "3s": "baselines.nearest:ThreeS",
        "satzilla": "baselines.forests:Satzilla",
        "run2survive": "baselines.forests:Run2Survive",
        "autofolio": "baselines.autofolio:AutoFolio",
        "males": "baselines.males:Males",
        "single-best": "static:SingleBest",
    }.items()
}


def parse_scheduler(text: str) -> tuple[type["Scheduler[Any]"], Any]:
    from slicewise.optimizer.selection.base import Scheduler

    return parse_method(text, SCHEDULERS, Scheduler)


def fit_scheduler(text: str, scenario: "Scenario", seed: int) -> "Scheduler[Any]":
    import numpy as np

    kind, options = parse_scheduler(text)
    return kind(scenario, options, np.random.default_rng(seed))
