"""A prover's space as the user narrows it, and the strategies that the user brings."""

import difflib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from slicewise.optimizer.errors import InputError
from slicewise.optimizer.strategies.space import Option, Space
from slicewise.optimizer.values import Strategy
from slicewise.prover_runner.provers.base import EVERYTHING, Needs, Prover
from slicewise.prover_runner.spaces.own import OwnSpace, widened
from slicewise.prover_runner.text_files import read_entries


def _option(space: Space, name: str) -> Option:
    if name not in space.options:
        close = difflib.get_close_matches(name, space.options)
        hint = f"; did you mean {' or '.join(close)}?" if close else ""
        raise InputError(f"option {name} is not in the search space of this binary{hint}")
    return space.options[name]


def restricted_space(
    prover: Prover, needs: Needs, fix: Sequence[str], forbid: Sequence[str], own: Mapping[str, Any] | None = None
) -> Space:
    """`fix` holds `NAME=VALUE`, and `forbid` that or a bare `NAME`, which is never set. `own` is a user's space."""
    if own:
        whole = widened(prover, own)
        return OwnSpace(own, _restricted(prover, needs, whole, whole, fix, forbid) if fix or forbid else whole)
    space = prover.space(needs)
    return _restricted(prover, needs, space, prover.space(EVERYTHING), fix, forbid) if fix or forbid else space


def _restricted(
    prover: Prover, needs: Needs, space: Space, whole: Space, fix: Sequence[str], forbid: Sequence[str]
) -> Space:
    fixed: dict[str, str] = {}
    for text in fix:
        name, equals, value = text.partition("=")
        name, value = prover.setting(name, value)
        if not equals or fixed.setdefault(_option(whole, name).name, value) != value:
            raise InputError(f"--fix {text}: expected NAME=VALUE, with one value for each name")
    if not fixed.keys() <= space.options.keys():
        space = prover.space(replace(EVERYTHING, goal=needs.goal))
    held, banned = {}, []
    for text in forbid:
        name, equals, value = text.partition("=")
        name, value = prover.setting(name, value)
        option = _option(whole, name)
        if equals:
            option.check(value)
        if name in space.options and not equals:
            held[name] = prover.unset_value(option)
        elif name in space.options:
            banned.append((name, value))
    # A mode in which the prover picks its own options would escape the restrictions.
    held |= {name: space.options[name].values[0] for name in prover.default_settings if name not in fixed}
    for name in fixed:
        _option(space, name)
    return space.restricted(fixed, held, banned)


def plain_strategy(prover: Prover, space: Space) -> Strategy:
    """The prover's default, as near as the user's restrictions allow."""
    return space.nearest(prover.default_settings, np.random.default_rng(0))


def lost_settings(settings: Mapping[str, str], strategy: Strategy) -> list[str]:
    """Those that the strategy which was made of them does not have, as `NAME=VALUE`."""
    return [f"{name}={value}" for name, value in settings.items() if strategy.options.get(name) != value]


def read_strategies(path: Path, prover: Prover, space: Space) -> tuple[list[Strategy], list[str]]:
    """The strategies of a list or schedule file, and a note on each that the campaign's space had to change."""
    whole = prover.space(EVERYTHING)
    strategies, notes = [], []
    for number, line in read_entries(path):
        where = f"{path}: line {number}"
        try:
            settings = prover.settings(line)
            for name, value in settings.items():
                _option(whole, name).check(value)
        except InputError as error:
            raise InputError(f"{where}: {error}") from error
        if whole.strategy(settings) is None:
            raise InputError(
                f"{where}: {prover.known_fault(settings) or 'the prover refuses this combination of options'}"
            )
        strategy = space.strategy(settings)
        if strategy is None:
            notes.append(f"{where}: left out, as --fix or --forbid rules it out")
            continue
        strategies.append(strategy)
        # A switch that is off and inactive is not missed.
        wanted = {name: value for name, value in settings.items() if value != "off" or name in strategy.options}
        if changed := lost_settings(wanted, strategy):
            notes.append(f"{where}: taken without {', '.join(changed)} (inactive, or ruled out)")
    if not strategies and not notes:
        raise InputError(f"{path}: holds no strategies")
    return strategies, notes
