"""A user's space, laid over the prover's. Options that it does not name keep their defaults."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from optimizer.errors import InputError
from optimizer.space import Condition, Option, Space
from optimizer.values import Origin, Strategy
from prover_runner.provers.base import EVERYTHING, Prover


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
        super().__init__(options, base.encode, map(_conditions, document["forbidden"]))
        self._base = base

    def strategy(self, chosen: Mapping[str, str], origin: Origin = Origin.GIVEN) -> Strategy | None:
        """An option that the prover's own conditions switch off breaks no rule of the user's."""
        found = self._base.strategy(own := self.completed(chosen), origin)
        return found if found and self.allows({name: own[name] for name in own if name in found.options}) else None

    def offers_any(self) -> bool:
        return bool(self.strategy({}) or self.sample(200, np.random.default_rng(0)))
