"""Builds a ConfigSpace from plain values. It is a module of its own because ConfigSpace takes long to load."""

from collections.abc import Mapping, Sequence
from typing import Any

import ConfigSpace as cs

Clause = Sequence[tuple[str, Sequence[str]]]  # holds if each named option has one of its listed values


def configuration_space(
    priors: Mapping[str, Mapping[str, float]], active_if: Mapping[str, Clause], forbidden: Sequence[Clause]
) -> Any:
    """`priors` gives the chance of each value of each option, the default first."""
    parameters = {
        name: cs.Categorical(name, list(prior), weights=list(prior.values()), default=next(iter(prior)))
        for name, prior in priors.items()
    }
    rules = []
    for name, clause in active_if.items():
        parts = [cs.InCondition(parameters[name], parameters[parent], values) for parent, values in clause]
        rules += [cs.AndConjunction(*parts)] if len(parts) > 1 else parts
    for clause in forbidden:
        parts = [cs.ForbiddenInClause(parameters[name], values) for name, values in clause]
        rules += [cs.ForbiddenAndConjunction(*parts)] if len(parts) > 1 else parts
    space = cs.ConfigurationSpace()
    space.add(*parameters.values(), *rules)
    return space
