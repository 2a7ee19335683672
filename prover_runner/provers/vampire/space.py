"""Vampire's search space: the table in `options`, fitted to the options that one binary lists."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from slicewise.optimizer.strategies.space import Condition, Option, Space
from slicewise.optimizer.values import Goal
from slicewise.prover_runner.provers.base import Needs
from slicewise.prover_runner.provers.vampire import options as table
from slicewise.prover_runner.provers.vampire.strings import IN_HEAD, encode

_ENTRY = re.compile(r"^--(\w+)(?: \(-(\w+)\))?\n((?:\t.*\n|\n(?=\t))*)", re.MULTILINE)


class BinaryOption(NamedTuple):
    """An option as `vampire --show_options on` describes it."""

    long_name: str
    shortest_name: str  # that this binary knows
    default: str
    choices: list[str]  # empty for numbers and switches


BinaryOptions = Mapping[str, BinaryOption]  # by the short name that the newest release has for each


def read_binary_options(output: str) -> BinaryOptions:
    """Reads the output of `--show_options on`."""
    options = {}
    for long_name, short_name, text in _ENTRY.findall(output):
        default = re.search(r"^\tdefault: *(.*)", text, re.MULTILINE)
        values = re.search(r"^\tvalues:(.*)", text, re.MULTILINE | re.DOTALL)
        choices = re.findall(r"[^\s,]+", values[1]) if values else []
        name = table.SHORT_NAMES.get(long_name) or short_name or long_name
        options[name] = BinaryOption(long_name, short_name or long_name, default[1].strip() if default else "", choices)
    return options


def canonical_value(known: BinaryOptions, name: str, value: str) -> str:
    """The one spelling of an option's value, so that equal strategies get equal names: `2` for `2.0`, and so on."""
    if name == "stl" and (time := re.fullmatch(r"(\d+(?:\.\d+)?)([dsm]?)", value)):
        return f"{round(float(time[1]) * {'d': 1, 'm': 600}.get(time[2], 10))}d"  # in deciseconds
    if name in known and value in known[name].choices:
        return value
    if re.fullmatch(r"-?\d+\.\d+", value):
        return value.rstrip("0").removesuffix(".")
    return {"true": "on", "false": "off"}.get(value, value)


def holds_by_default(known: BinaryOptions, condition: Condition) -> bool:
    return condition.option in known and condition.holds({condition.option: known[condition.option].default})


def _fitted(known: BinaryOptions, option: Option, needs: Needs, more_values: Sequence[str]) -> Option:
    """The option with the binary's default first, and without the values that the binary lacks."""
    listed = known[option.name]
    values = [value for value in (*option.values, *more_values) if not listed.choices or value in listed.choices]
    if option.name == "sa" and needs.goal is Goal.PROOF:
        values.remove("fmb")
    if listed.default and option.name not in table.ALWAYS_WRITTEN:
        values.insert(0, canonical_value(known, option.name, listed.default))
    accepts = listed.choices.__contains__ if listed.choices else option.accepts
    return replace(option, values=tuple(dict.fromkeys(values)), accepts=accepts)


def fitted_space(known: BinaryOptions, needs: Needs, prover: str) -> Space:
    """The space for problems with these `needs`, on a binary with the `known` options. `prover` is its name."""
    groups = [
        (table.FIRST_ORDER, True),
        (table.ARITHMETIC, needs.arithmetic),
        (table.ABSTRACTION, needs.arithmetic or needs.higher_order),
        (table.DATATYPES, needs.datatypes),
        (table.INDUCTION, needs.arithmetic or needs.datatypes),
        (table.HIGHER_ORDER, needs.higher_order),
    ]
    more_values = {
        **(table.ARITHMETIC_VALUES if needs.arithmetic else {}),
        **(table.DATATYPE_VALUES if needs.datatypes else {}),
        **(table.HIGHER_ORDER_VALUES if needs.higher_order else {}),
    }
    wanted = [option for group, needed in groups if needed for option in group if option.name in known]
    options = {option.name: _fitted(known, option, needs, more_values.get(option.name, ())) for option in wanted}
    # An option outside the space stays at its default, which may already meet its part of a forbidden clause.
    forbidden = [
        tuple(part for part in clause if part.option in options or not holds_by_default(known, part))
        for clause in (*table.FORBIDDEN, *table.KNOWN_UNSOUND)
    ]
    # Defaults are left out of a strategy's name. Vampire objects to setting an inactive option even to its default,
    # and some of its conditions for being active are stricter than the table's.
    always = (*table.ALWAYS_WRITTEN, *IN_HEAD)
    unwritten = {(name, option.values[0]) for name, option in options.items() if name not in always}

    def strategy_name(chosen: Mapping[str, str]) -> str:
        return encode({known[n].shortest_name: v for n, v in chosen.items() if (n, v) not in unwritten})

    return Space(options.values(), strategy_name, forbidden, prover=prover)
