"""Schedulers that learn from recorded runs and may choose by the problem."""

from typing import TYPE_CHECKING, Any

from optimizer.methods import parse_method

if TYPE_CHECKING:
    from optimizer.selection.base import Scheduler
    from optimizer.selection.scenario import Scenario

SCHEDULERS = {
    name: f"{__name__}.{place}"
    for name, place in {
        "auto": "auto:Auto",
        "static": "fixed:Static",
        "aspeed": "fixed:Aspeed",
        "sunny": "sunny:Sunny",
        "tsunny": "sunny:TunedSunny",
        "isa": "nearest:Isa",
        "cphydra": "nearest:CpHydra",
        "3s": "nearest:ThreeS",
        "satzilla": "forests:Satzilla",
        "run2survive": "forests:Run2Survive",
        "autofolio": "autofolio:AutoFolio",
        "males": "males:Males",
        "single-best": "fixed:SingleBest",
    }.items()
}


def parse_scheduler(text: str) -> tuple[type["Scheduler[Any]"], Any]:
    from optimizer.selection.base import Scheduler

    return parse_method(text, SCHEDULERS, Scheduler)


def fit_scheduler(text: str, scenario: "Scenario", seed: int) -> "Scheduler[Any]":
    import numpy as np

    kind, options = parse_scheduler(text)
    return kind(scenario, options, np.random.default_rng(seed))
