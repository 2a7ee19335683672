"""A user's own search space, combined with the prover's. `document` is always the JSON from `read_space`."""

import random
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from slicewise.optimizer.errors import InputError
from slicewise.optimizer.strategies.space import Condition, Option, Space
from slicewise.optimizer.values import Origin, Strategy
from slicewise.prover_runner.provers.base import EVERYTHING, Prover

_ATTEMPTS = 300  # at finding a strategy in which an option is active


def widened(prover: Prover, document: Mapping[str, Any]) -> Space:
    """The prover's whole space, extended by the user's options and values. Raises if the binary lacks one."""
    whole = prover.space(EVERYTHING)
    options = dict(whole.options)
    for entry in document["options"]:
        name = entry["name"]
        if not (option := prover.user_space_option(name, whole.options.get(name))):
            raise InputError(f"{name} is not a search option of this binary")
        for value in entry["values"]:
            option.check(value)
        options[name] = replace(option, values=tuple(dict.fromkeys((*option.values, *entry["values"]))))
    added = {(name, options[name].values[0]) for name in options.keys() - whole.options.keys()}

    def encode(chosen: Mapping[str, str]) -> str:
        """Leaves out added options at their defaults, so that a strategy has the same name in both spaces."""
        return whole.encode({name: value for name, value in chosen.items() if (name, value) not in added})

    return Space(options.values(), encode, whole.forbidden, prover=prover.name)


def _conditions(entries: Any) -> tuple[Condition, ...]:
    return tuple(Condition(entry["option"], tuple(entry["values"]), entry["negated"]) for entry in entries)


class OwnSpace(Space):
    """Varies only the user's options. `base`, from `widened`, adds the other defaults and the prover's rules."""

    def __init__(self, document: Mapping[str, Any], base: Space) -> None:
        options = [
            Option(entry["name"], tuple(entry["values"]), _conditions(entry["when"]), weights=tuple(entry["weights"]))
            for entry in document["options"]
        ]
        options = [replace(option, default_share=min(option.prior[0], 0.95)) for option in options]
        super().__init__(options, base.encode, map(_conditions, document["forbidden"]), prover=base.prover)
        self._base = base
        self._named = [option.name for option in options]

    def strategy(self, chosen: Mapping[str, str], origin: Origin = Origin.GIVEN) -> Strategy | None:
        """The user's forbidden clauses apply only to the options that are active under the prover's conditions."""
        found = self._base.strategy(own := self.completed(chosen), origin)
        return found if found and self.allows({name: own[name] for name in own if name in found.options}) else None

    def offers_any(self) -> bool:
        """Whether the defaults, or any of 200 samples, make a valid strategy."""
        return bool(self.strategy({}) or self.sample(200, np.random.default_rng(0)))

    def _prerequisites(self, name: str) -> set[Condition]:
        """The user's and the prover's conditions on an option, and in turn on the options that those name."""
        found: set[Condition] = set()
        waiting = [name]
        while waiting:
            child = waiting.pop()
            new = {c for space in (self, self._base) if child in space.options for c in space.options[child].when}
            waiting += [condition.option for condition in new - found]
            found |= new
        return found

    def _can_be_active(self, name: str) -> bool:
        """Searches for a valid strategy in which the option is active.

        Every attempt meets the prerequisites. Later ones randomise more options, to escape forbidden combinations.
        """
        needed = self._prerequisites(name)
        rng = random.Random(0)
        fitting = {
            other: [v for v in option.values if all(c.holds({other: v}) for c in needed if c.option == other)]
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
        """The user's options for which no strategy was found in which they are active."""
        return [name for name in self._named if name not in self.options or not self._can_be_active(name)]
