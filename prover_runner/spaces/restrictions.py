"""A campaign's search space under `--fix` and `--forbid`, and the strategies of `--strategies` within it."""

import difflib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from slicewise.optimizer.errors import InputError
from slicewise.optimizer.strategies.cuts import is_about_cuts
from slicewise.optimizer.strategies.space import Option, Space
from slicewise.optimizer.values import AXIOMS, RANKING, Strategy, split_cut
from slicewise.prover_runner.provers.base import EVERYTHING, Needs, Prover
from slicewise.prover_runner.provers.registry import split_prefix
from slicewise.prover_runner.spaces.own import OwnSpace, widened
from slicewise.prover_runner.text_files import read_entries


def _option(space: Space, name: str) -> Option:
    """The option of this name. Raises `InputError`, with close matches, if the space has none."""
    if name not in space.options:
        close = difflib.get_close_matches(name, space.options)
        hint = f"; did you mean {' or '.join(close)}?" if close else ""
        raise InputError(f"option {name} is not in the search space of this binary{hint}")
    return space.options[name]


def has_own_cuts(space: Space) -> bool:
    """Whether a described prover has an option with one of the names that cuts need. It then gets no cuts."""
    return any(map(is_about_cuts, space.options))


def restricted_space(
    prover: Prover, needs: Needs, fix: Sequence[str], forbid: Sequence[str], own: Mapping[str, Any] | None = None
) -> Space:
    """Returns the space that a campaign searches.

    Each entry of `fix` is `NAME=VALUE`. Each entry of `forbid` is either that, or a bare `NAME` for an option that must
    never be set. `own` is the user's space from `read_space`, if there is one. It has no cuts, which `with_cuts` adds.
    """
    space = widened(prover, own) if own else prover.space(needs)
    if not has_own_cuts(space):
        fix, forbid = ([text for text in texts if not is_about_cuts(text)] for texts in (fix, forbid))
    if fix or forbid:
        space = _restricted(prover, needs, space, space if own else prover.space(EVERYTHING), fix, forbid)
    return OwnSpace(own, space) if own else space


def _restricted(
    prover: Prover, needs: Needs, space: Space, whole: Space, fix: Sequence[str], forbid: Sequence[str]
) -> Space:
    """Applies `fix` and `forbid` to `space`. They may name any option of `whole`, even one that `space` lacks."""
    fixed: dict[str, str] = {}
    for text in fix:
        name, equals, value = text.partition("=")
        name, value = prover.setting(name, value)
        if not equals or fixed.setdefault(_option(whole, name).name, value) != value:
            raise InputError(f"--fix {text}: expected NAME=VALUE, with one value for each name")
    if not fixed.keys() <= space.options.keys():
        space = prover.space(replace(EVERYTHING, goal=needs.goal))
    held = {}
    banned = []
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
    # Turn off a mode such as E's `--auto`, in which the prover picks its own options and so escapes the restrictions.
    held |= {name: space.options[name].values[0] for name in prover.default_settings if name not in fixed}
    for name in fixed:
        _option(space, name)  # raises for an option that the goal rules out
    return space.restricted(fixed, held, banned)


def plain_strategy(prover: Prover, space: Space) -> Strategy:
    """The prover's default strategy, or another of the space if the user's restrictions rule that out."""
    return space.nearest(prover.default_settings, np.random.default_rng(0))


def lost_settings(settings: Mapping[str, str], strategy: Strategy) -> list[str]:
    """The `settings` that the strategy does not have, each as `NAME=VALUE`."""
    return [f"{name}={value}" for name, value in settings.items() if strategy.options.get(name) != value]


def read_strategies(
    path: Path, provers: Sequence[tuple[Prover, Space]], idle: Sequence[str] = ()
) -> tuple[list[Strategy], list[str]]:
    """Reads a list of strategies, or a schedule file, into the campaign's spaces. A line may begin `PROVER:`.

    Lines for the `idle` provers are skipped.

    Returns the strategies, and a note on each line that was changed or left out. Raises `InputError` for a line that is
    not valid even in the prover's whole space.
    """
    by_name = {prover.name: (prover, space, prover.space(EVERYTHING)) for prover, space in provers}
    strategies = []
    notes = []
    for number, line in read_entries(path):
        where = f"{path}: line {number}"
        try:
            owner, text = split_prefix(line, [*by_name, *idle], "the strategy")
            if owner in idle:
                notes.append(f"{where}: left out, as its prover is")
                continue
            prover, space, whole = by_name[owner]
            text, cut = split_cut(text.strip())
            settings = prover.parse_strategy(text)
            for name, value in settings.items():
                _option(whole, name).check(value)
            if whole.strategy(settings) is None:
                raise InputError(prover.known_fault(settings) or "the prover refuses this combination of options")
        except InputError as error:
            raise InputError(f"{where}: {error}") from error
        settings |= {AXIOMS: str(cut.axioms), RANKING: str(cut.ranking)} if cut else {}
        if not (strategy := space.strategy(settings)):
            notes.append(f"{where}: left out, as --fix or --forbid rules it out")
            continue
        strategies.append(strategy)
        # Dropping an inactive switch that is off changes nothing, so it gets no note.
        wanted = {name: value for name, value in settings.items() if value != "off" or name in strategy.options}
        if changed := lost_settings(wanted, strategy):
            notes.append(f"{where}: taken without {', '.join(changed)} (inactive, or ruled out)")
    if not strategies and not notes:
        raise InputError(f"{path}: holds no strategies")
    return strategies, notes
