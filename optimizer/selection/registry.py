"""The built-in schedulers by name."""

from typing import Any

import numpy as np

from slicewise.optimizer.methods import parse_method
from slicewise.optimizer.selection.base import Scheduler
from slicewise.optimizer.selection.scenario import Scenario

# Named as `module:Class`, like a user's own, so that only the chosen scheduler's libraries are loaded.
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


def parse_scheduler(text: str) -> tuple[type[Scheduler[Any]], Any]:
    """Returns the class and the options that `--method` text names."""
    return parse_method(text, SCHEDULERS, Scheduler)


def fit_scheduler(text: str, scenario: Scenario, seed: int) -> Scheduler[Any]:
    kind, options = parse_scheduler(text)
    return kind(scenario, options, np.random.default_rng(seed))
