"""Reading Vampire's `.smp` strategy samplers as search spaces.

A sampler is a program of rules, `conditions > option ~distribution arguments`, that are applied from top to bottom.
`$name` is a variable and `@name` a property of the problem. The program is run many times, and the options' values,
weights, conditions and forbidden pairs are inferred from the draws.
"""

import random
import re
from collections import Counter
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cache
from math import log
from pathlib import Path
from typing import NamedTuple

from slicewise.optimizer.errors import InputError
from slicewise.optimizer.strategies.space import Condition, Option, conditions
from slicewise.prover_runner.provers.base import EVERYTHING, Prover
from slicewise.prover_runner.text_files import read_entries

_DRAWS = 3000
_LEVELS = 12  # the most values that stand for a numeric distribution
_EVIDENCE = 8  # values that never occur together are forbidden, if independent draws would have had this many pairs
_LINE = re.compile(r"((?:\s*[^\s=>]+=[^\s=>]+)*+)\s*>\s*(\S+)\s+~(\w+)\s+(\S+)")

Draw = dict[str, str]  # the options that one run of the sampler set


class _Rule(NamedTuple):
    when: tuple[Condition, ...]
    name: str
    draw: Callable[[random.Random], str]


def _distribution(kind: str, text: str) -> Callable[[random.Random], str]:
    """Returns a function that draws from `~kind text`.

    `set` is a constant, `cat` is categorical, `u2r` is a ratio of 2 to a uniform power, `ui` and `uf` are uniform
    integers and floats, and `sgd` is a shifted geometric distribution.
    """
    if kind == "set":
        return lambda _: text
    if kind == "cat":
        values, _, weights = zip(*(entry.rpartition(":") for entry in text.split(",")), strict=True)
        counts = [int(weight) for weight in weights]
        return lambda rng: rng.choices(values, counts)[0]
    if kind == "u2r":
        least, most, separator = text.split(";")
        powers = [float(least) + (float(most) - float(least)) * step / (_LEVELS - 1) for step in range(_LEVELS)]
        ratios = [Fraction(2 ** abs(power)).limit_denominator(4) ** (1 if power >= 0 else -1) for power in powers]
        return lambda rng: separator.join(map(str, rng.choice(ratios).as_integer_ratio()))
    low, high = map(float, text.split(","))

    def level(rng: random.Random) -> float:
        return (rng.randrange(_LEVELS) + 0.5) / _LEVELS

    return {
        "ui": lambda rng: str(int(low + level(rng) * (high + 1 - low))),
        "uf": lambda rng: f"{low + level(rng) * (high - low):.4g}",
        "sgd": lambda rng: str(int(high) + int(log(1 - level(rng)) / log(max(1 - low, 1e-99)))),
    }[kind]


def _rules(path: Path, prover: Prover) -> list[_Rule]:
    rules = []
    for number, line in read_entries(path):
        try:
            if not (match := _LINE.fullmatch(line)):
                raise ValueError
            (draw := _distribution(match[3], match[4]))(random.Random(0))
        except (ValueError, KeyError, ArithmeticError) as error:
            raise InputError(
                f"line {number}: expected `conditions > option ~set|cat|ui|uf|sgd|u2r arguments`"
            ) from error
        settings = [(*prover.setting(c.option, c.values[0]), c.negated) for c in conditions(match[1])]
        when = tuple(Condition(name, (value,), negated) for name, value, negated in settings)
        rules.append(_Rule(when, prover.setting(match[2], "")[0], draw))
    return rules


def _option(name: str, draws: Sequence[Draw], default: str, parents: Sequence[str], usual: Draw) -> Option:
    """Infers an option from the draws. It is active only under the values of its parents with which it was ever set.

    Its values are weighted by how often they were drawn, and the one in the `usual` draw becomes its default.
    """
    when = []
    for parent in parents:
        seen = {draw.get(parent) for draw in draws if name in draw}
        if None not in seen and seen != {draw.get(parent) for draw in draws}:
            when.append(Condition(parent, tuple(sorted(map(str, seen)))))
    counts = Counter(draw.get(name, default) for draw in draws if all(condition.holds(draw) for condition in when))
    first = usual.get(name, default)
    values = sorted(counts, key=lambda value: (value != first, -counts[value]))
    return Option(name, tuple(values), tuple(when), weights=tuple(counts[value] for value in values))


def _exclusions(option: Option, parent: str, draws: Sequence[Draw], default: str) -> list[tuple[Condition, ...]]:
    """Forbids, for each value of `parent`, the option's values that were never drawn with it, given `_EVIDENCE`."""
    active = [draw for draw in draws if parent in draw and all(condition.holds(draw) for condition in option.when)]
    pairs = Counter((draw[parent], draw.get(option.name, default)) for draw in active)
    own = Counter(draw.get(option.name, default) for draw in active)
    return [
        (Condition(parent, (value,)), Condition(option.name, never))
        for value, count in Counter(draw[parent] for draw in active).items()
        if (never := tuple(v for v in own if not pairs[value, v]))
        and sum(own[v] for v in never) * count >= _EVIDENCE * len(active)
    ]


def read_sampler(path: Path, prover: Prover) -> tuple[list[Option], list[tuple[Condition, ...]], list[str]]:
    """Returns the options and forbidden clauses of a sampler, and a note if some of its settings were left out."""
    rules = _rules(path, prover)
    whole = prover.space(EVERYTHING)
    rng = random.Random(0)
    left_out: set[str] = set()

    @cache
    def option_of(name: str) -> Option | None:
        return prover.user_space_option(name, whole.options.get(name))

    def default(name: str) -> str:
        return option.values[0] if (option := option_of(name)) else prover.default_value(name)

    # Properties of the problem are not known here, so each takes any value that the file asks about, or another.
    properties = {c.option: [""] for rule in rules for c in rule.when if c.option.startswith("@")}
    for condition in (c for rule in rules for c in rule.when if c.option in properties):
        properties[condition.option] += condition.values

    def run() -> Draw:
        state = {name: rng.choice(values) for name, values in properties.items()}
        for when, name, draw in rules:
            if all((state.get(c.option, default(c.option)) in c.values) != c.negated for c in when):
                _, value = prover.setting(name, draw(rng))
                option = option_of(name)
                if name.startswith("$") or (option and (value in option.values or option.accepts(value))):
                    state[name] = value
                else:
                    left_out.add(f"{name}={value}" if option and not value.isdecimal() else name)
        return {name: value for name, value in state.items() if name[0] not in "$@"}

    draws = [run() for _ in range(_DRAWS)]
    frequency = Counter(setting for draw in draws for setting in draw.items())
    # The draw that would be likeliest if options were independent.
    usual = max(draws, key=lambda draw: sum(log(frequency[setting] / _DRAWS) for setting in draw.items()))
    in_order = list(dict.fromkeys(rule.name for rule in rules[::-1]))[::-1]  # ordered by each option's last rule
    names = [name for name in in_order if any(name in draw for draw in draws)]
    options = []
    forbidden = []
    for place, name in enumerate(names):
        tested = {condition.option for rule in rules if rule.name == name for condition in rule.when}
        parents = [earlier for earlier in names[:place] if earlier in tested]
        options.append(_option(name, draws, default(name), parents, usual))
        forbidden += [clause for parent in parents for clause in _exclusions(options[-1], parent, draws, default(name))]
    note = f"left out, as this binary lacks them or they do not steer the search: {', '.join(sorted(left_out))}"
    return options, forbidden, [note] if left_out else []
