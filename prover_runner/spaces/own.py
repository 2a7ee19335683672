"""A user's space, laid over the prover's. Options that it does not name keep their defaults."""

import random
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from slicewise.optimizer.errors import InputError
from slicewise.optimizer.strategies.space import Condition, Option, Space
from slicewise.optimizer.values import Origin, Strategy
from slicewise.prover_runner.provers.base import EVERYTHING, Prover

_ATTEMPTS = 300  # to make an option active


def known_option(prover: Prover, whole: Space, name: str) -> Option:
    """One of the built-in space, or another that the binary has and that only steers the search."""
    if not (option := prover.open_option(whole.options.get(name), name)):
        raise InputError(f"{name} is not a search option of this binary")
    return option


def widened(prover: Prover, document: Mapping[str, Any]) -> Space:
    """The prover's whole space, with room for the user's options and values."""
    whole = prover.space(EVERYTHING)
    options = dict(whole.options)
    for entry in document["options"]:
        option = known_option(prover, whole, entry["name"])
        for value in entry["values"]:
            option.check(value)
        options[option.name] = replace(option, values=tuple(dict.fromkeys((*option.values, *entry["values"]))))
    added = {(name, options[name].values[0]) for name in options.keys() - whole.options.keys()}
    return Space(
        options.values(),
        lambda chosen: whole.encode({n: v for n, v in chosen.items() if (n, v) not in added}),
        whole.forbidden,
        prover=whole.prover,
    )


def _conditions(entries: Any) -> tuple[Condition, ...]:
    return tuple(Condition(entry["option"], tuple(entry["values"]), entry["negated"]) for entry in entries)


class OwnSpace(Space):
    def __init__(self, document: Mapping[str, Any], base: Space) -> None:
        options = [
            Option(entry["name"], tuple(entry["values"]), _conditions(entry["when"]), weights=tuple(entry["weights"]))
            for entry in document["options"]
        ]
        options = [replace(option, default_share=min(option.prior[0], 0.95)) for option in options]
        super().__init__(options, base.encode, map(_conditions, document["forbidden"]), prover=base.prover)
        self._base, self._named = base, [option.name for option in options]

    def strategy(self, chosen: Mapping[str, str], origin: Origin = Origin.GIVEN) -> Strategy | None:
        """An option that the prover's own conditions switch off breaks no rule of the user's."""
        found = self._base.strategy(own := self.completed(chosen), origin)
        return found if found and self.allows({name: own[name] for name in own if name in found.options}) else None

    def offers_any(self) -> bool:
        return bool(self.strategy({}) or self.sample(200, np.random.default_rng(0)))

    def _needs(self, name: str) -> set[Condition]:
        """The user's and the prover's conditions on an option, and on the options that those name."""
        needs: set[Condition] = set()
        waiting = [name]
        while waiting:
            child = waiting.pop()
            new = {c for space in (self, self._base) if child in space.options for c in space.options[child].when}
            waiting += [condition.option for condition in new - needs]
            needs |= new
        return needs

    def _can_be_active(self, name: str) -> bool:
        """Meets what it needs, and varies more and more of the rest to get round forbidden combinations."""
        needs, rng = self._needs(name), random.Random(0)
        fitting = {
            other: [v for v in option.values if all(c.holds({other: v}) for c in needs if c.option == other)]
            or list(option.values)
            for other, option in self.options.items()
        }
        for attempt in range(_ATTEMPTS):
            varied = 2 * attempt / _ATTEMPTS
            chosen = {other: rng.choice(v) if rng.random() < varied else v[0] for other, v in fitting.items()}
            if name in self.completed(chosen) and (found := self.strategy(chosen)) and name in found.options:
                return True
        return False

    def never_active(self) -> list[str]:
        return [name for name in self._named if name not in self.options or not self._can_be_active(name)]
