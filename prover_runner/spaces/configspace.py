"""Translating a ConfigSpace space, or its JSON or YAML file, into options with finitely many values."""

import io
import warnings
from collections import Counter
from itertools import pairwise, product
from pathlib import Path
from typing import Any

import ConfigSpace as cs
import numpy as np
import yaml

from slicewise.optimizer.errors import InputError
from slicewise.optimizer.strategies.space import Condition, Option
from slicewise.prover_runner.provers.base import Prover
from slicewise.prover_runner.text_files import read_text

_LEVELS = 9  # evenly spaced quantiles that stand for a range of numbers
_DIGITS = 4  # significant digits of a level

Clause = tuple[Condition, ...]  # holds if all its conditions do


def _text(value: Any) -> str:
    if isinstance(value, bool | np.bool_):  # YAML reads a bare `on` or `off` as a Boolean too
        return "on" if value else "off"
    return np.format_float_positional(value, trim="-") if isinstance(value, float) else str(value)


def _simple_rules(rule: Any) -> list[Any]:
    """The leaves of a condition or forbidden clause that may be built with AND and OR."""
    if not hasattr(rule, "components"):
        return [rule]
    return [simple for part in rule.components for simple in _simple_rules(part)]


def _named(rule: Any) -> list[Any]:
    """The values that a simple rule mentions."""
    return list(rule.values) if hasattr(rule, "values") else [rule.value]


def _levels(parameter: Any, space: Any) -> dict[Any, float]:
    """Returns weighted values that stand for a numeric range.

    They are the default, the bounds, quantiles of the parameter's distribution, and the values that conditions name.
    One more is added for each part of the range that the rules treat differently and that has no value yet.
    """
    lower, upper = parameter.lower, parameter.upper
    whole = isinstance(parameter, cs.hyperparameters.IntegerHyperparameter)
    rules = [simple for rule in (*space.conditions, *space.forbidden_clauses) for simple in _simple_rules(rule)]
    conditions = [rule for rule in rules if getattr(rule, "parent", None) == parameter]
    clauses = [rule for rule in rules if getattr(rule, "hyperparameter", None) == parameter]

    def verdicts(value: float) -> tuple[bool, ...]:
        """How each rule treats the value."""
        met = (rule.satisfied_by_value({parameter.name: value}) for rule in conditions)
        return (*met, *(rule.is_forbidden_value({parameter.name: value}) for rule in clauses))

    def tidy(value: float) -> float:
        """Rounds the value, unless that takes it out of range or changes a verdict."""
        if whole:
            return int(value)
        short = float(f"{value:.{_DIGITS}g}")
        return short if lower <= short <= upper and verdicts(short) == verdicts(value) else float(value)

    drawn = parameter.sample_value(1000, seed=np.random.RandomState(0))
    inner = np.quantile(drawn, np.linspace(0, 1, _LEVELS)[1:-1], method="nearest").tolist()
    weights = {tidy(parameter.default_value): 1} | Counter(map(tidy, [lower, *inner, upper]))
    for rule in conditions:
        if isinstance(rule, cs.EqualsCondition | cs.InCondition):
            weights |= {tidy(value): 1 for value in _named(rule) if value not in weights}
    marks = sorted({lower, upper, *(value for rule in conditions + clauses for value in _named(rule))})
    seen = set(map(verdicts, weights))
    for value in map(tidy, [*((low + high) / 2 for low, high in pairwise(marks)), *marks]):
        if lower <= value <= upper and verdicts(value) not in seen:
            seen.add(verdicts(value))
            weights[value] = 1
    return {value: float(weight) for value, weight in weights.items()}


def _weighted(parameter: Any, space: Any) -> dict[Any, float]:
    """The values of any kind of parameter, with their weights. The default is first."""
    if isinstance(parameter, cs.CategoricalHyperparameter):
        weights = dict(zip(parameter.choices, map(float, parameter.probabilities), strict=True))
    elif isinstance(parameter, cs.OrdinalHyperparameter | cs.Constant):
        weights = dict.fromkeys(getattr(parameter, "sequence", [parameter.default_value]), 1.0)
    else:
        return _levels(parameter, space)
    return {parameter.default_value: 1.0} | weights


class Translation:
    """The options and forbidden clauses of a `ConfigurationSpace`. With a `prover`, they get its spelling."""

    def __init__(self, space: Any, prover: Prover | None = None) -> None:
        self._space = space
        self._setting = prover.setting if prover else lambda name, value: (name, value)
        self._values = {name: _weighted(parameter, space) for name, parameter in space.items()}

    def _condition(self, name: str, holds: Any) -> Condition:
        """The condition that a parameter has one of its values for which `holds` is true."""
        values = (self._setting(name, _text(value))[1] for value in self._values[name] if holds(value))
        return Condition(self._setting(name, "")[0], tuple(values))

    def _when(self, rule: Any) -> Clause:
        if isinstance(rule, cs.AndConjunction):
            return tuple(condition for part in rule.components for condition in self._when(part))
        if len(parents := {part.parent.name for part in getattr(rule, "dlcs", [rule])}) > 1:
            raise InputError(f"the condition `{rule}` joins several options with OR, which is not supported")
        name = parents.pop()
        return (self._condition(name, lambda value: rule.satisfied_by_value({name: value})),)

    def _relation_at(self, rule: Any, fixed: Any) -> Clause:
        """What a relation forbids when its left parameter has the value `fixed`."""
        left, right = rule.left.name, rule.right.name
        forbidden = self._condition(right, lambda value: rule.is_forbidden_value({left: fixed, right: value}))
        return self._condition(left, lambda value: value == fixed), forbidden

    def _forbidden(self, rule: Any) -> list[Clause]:
        """A forbidden rule in disjunctive normal form: each of the clauses is forbidden."""
        if parts := [self._forbidden(part) for part in getattr(rule, "components", ())]:
            if isinstance(rule, cs.ForbiddenAndConjunction):
                return [sum(clauses, ()) for clauses in product(*parts)]
            return [clause for clauses in parts for clause in clauses]
        if hasattr(rule, "left"):  # a relation between two parameters
            return [self._relation_at(rule, value) for value in self._values[rule.left.name]]
        name = rule.hyperparameter.name
        return [(self._condition(name, lambda value: rule.is_forbidden_value({name: value})),)]

    def options(self) -> list[Option]:
        options = []
        for name, weighted in self._values.items():
            weights: dict[str, float] = {}
            for value, weight in weighted.items():
                text = self._setting(name, _text(value))[1]
                weights[text] = weights.get(text, 0) + max(weight, 1e-6)
            when = tuple(part for rule in self._space.parent_conditions_of[name] for part in self._when(rule))
            options.append(Option(self._setting(name, "")[0], tuple(weights), when, weights=tuple(weights.values())))
        return options

    def forbidden(self) -> list[Clause]:
        return [clause for rule in self._space.forbidden_clauses for clause in self._forbidden(rule)]


def read_configspace(path: Path, prover: Prover) -> tuple[list[Option], list[Clause], list[str]]:
    """Returns the options and forbidden clauses of a file, and (like `read_sampler`) notes, of which it has none."""
    read = cs.ConfigurationSpace.from_json if ".json" in path.name.lower() else cs.ConfigurationSpace.from_yaml
    try:
        with warnings.catch_warnings(action="ignore"):
            translation = Translation(read(io.StringIO(read_text(path))), prover)
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError, yaml.YAMLError) as error:
        raise InputError(f"not a ConfigSpace file: {' '.join(str(error).split())}") from error
    return translation.options(), translation.forbidden(), []
