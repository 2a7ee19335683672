"""Where strategies come from, and the usual source: a conditional space of options."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from slicewise.optimizer.errors import InputError
from slicewise.optimizer.values import Origin, Strategy

if TYPE_CHECKING:  # `prove` loads this module, and has no time for NumPy
    import numpy as np

# The prior chance of an option's default. With 100 options, a sample still changes about 15.
DEFAULT_SHARE = 0.8


@dataclass(frozen=True)
class Condition:
    """Holds when `option` is active and has one of `values` or, if `negated`, none of them."""

    option: str
    values: tuple[str, ...]
    negated: bool = False

    def holds(self, options: Mapping[str, str]) -> bool:
        return self.option in options and (options[self.option] in self.values) != self.negated

    def __str__(self) -> str:
        return f"{self.option}{'!=' if self.negated else '='}{'|'.join(self.values)}"


def conditions(text: str) -> tuple[Condition, ...]:
    """Reads `a=x|y b!=z`."""
    parsed = []
    for part in text.split():
        name, _, values = part.partition("=")
        parsed.append(Condition(name.removesuffix("!"), tuple(values.split("|")), name.endswith("!")))
    return tuple(parsed)


@dataclass(frozen=True)
class Option:
    """`values` are what the search tries, the default first. `accepts` admits others, such as any number."""

    name: str
    values: tuple[str, ...]
    when: tuple[Condition, ...] = ()
    default_share: float = DEFAULT_SHARE
    accepts: Callable[[str], object] = field(default=lambda _: False, compare=False)
    weights: tuple[float, ...] = ()  # of `values`, in place of `default_share`
    either: tuple[Condition, ...] = ()  # besides all of `when`, one of these must hold

    def is_active(self, options: Mapping[str, str]) -> bool:
        alternative = not self.either or any(condition.holds(options) for condition in self.either)
        return alternative and all(condition.holds(options) for condition in self.when)

    @property
    def prior(self) -> list[float]:
        if self.weights:
            return [weight / sum(self.weights) for weight in self.weights]
        others = len(self.values) - 1
        return [self.default_share, *[(1 - self.default_share) / others] * others] if others else [1.0]

    def check(self, value: str) -> None:
        if value not in self.values and not self.accepts(value):
            raise InputError(f"option {self.name} does not take {value!r}; it takes {', '.join(self.values)}")


class Source(ABC):
    """Offers strategies. It may repeat itself, and may return fewer than were asked for."""

    @abstractmethod
    def sample(self, count: int, rng: np.random.Generator) -> list[Strategy]: ...

    @abstractmethod
    def neighbours(self, strategy: Strategy, count: int, rng: np.random.Generator) -> list[Strategy]: ...

    @abstractmethod
    def nearest(self, settings: Mapping[str, str], rng: np.random.Generator) -> Strategy:
        """The strategy on offer that is most like these settings."""

    @property
    @abstractmethod
    def configuration_space(self) -> Any:
        """The options, for ConfigSpace."""

    def configuration(self, strategy: Strategy) -> Any:
        """The strategy as a point of `configuration_space`, with defaults for the values that it lacks."""
        from ConfigSpace.util import deactivate_inactive_hyperparameters

        values = {
            name: strategy.options[name] if strategy.options.get(name) in parameter.choices else parameter.default_value
            for name, parameter in self.configuration_space.items()
        }
        try:
            return deactivate_inactive_hyperparameters(values, self.configuration_space)
        except ValueError:  # the defaults made a forbidden combination
            return None


class Space(Source):
    """Options, each after those that it depends on.

    No strategy meets all the conditions of an entry in `forbidden`, and every strategy meets all of `required`.
    """

    def __init__(
        self,
        options: Iterable[Option],
        encode: Callable[[Mapping[str, str]], str],
        forbidden: Iterable[tuple[Condition, ...]] = (),
        required: Iterable[Condition] = (),
        prover: str = "",
    ) -> None:
        self.prover = prover
        self.options: dict[str, Option] = {}
        for option in options:
            # An option whose condition can never hold is no part of the space.
            alternative = not option.either or any(map(self._values_meeting, option.either))
            if alternative and all(map(self._values_meeting, option.when)):
                self.options[option.name] = option
        self.encode = encode
        self.forbidden = list(forbidden)
        # The others can be met only by a value that is accepted from outside.
        self._avoided = [clause for clause in self.forbidden if all(map(self._values_meeting, clause))]
        self.required = list(required)

    def _values_meeting(self, condition: Condition) -> list[str]:
        values = self.options[condition.option].values if condition.option in self.options else ()
        return [value for value in values if condition.holds({condition.option: value})]

    def strategy(self, chosen: Mapping[str, str], origin: Origin = Origin.GIVEN) -> Strategy | None:
        options = self.completed(chosen)
        return Strategy(self.encode(options), options, origin, self.prover) if self.allows(options) else None

    def completed(self, chosen: Mapping[str, str]) -> dict[str, str]:
        """Fills in defaults and drops what is inactive or unknown."""
        options: dict[str, str] = {}
        for name, option in self.options.items():
            if option.is_active(options):
                value = chosen.get(name, option.values[0])
                options[name] = value if value in option.values or option.accepts(value) else option.values[0]
        return options

    def allows(self, options: Mapping[str, str]) -> bool:
        broken = any(all(condition.holds(options) for condition in clause) for clause in self.forbidden)
        return not broken and all(condition.holds(options) for condition in self.required)

    def nearest(self, settings: Mapping[str, str], rng: np.random.Generator) -> Strategy:
        return self.strategy(settings) or self.sample(100, rng)[0]

    def restricted(self, fixed: Mapping[str, str], held: Mapping[str, str], banned: Iterable[tuple[str, str]]) -> Space:
        """A fixed option always has its value, a held one has it when active, and no banned value is used."""
        options = dict(self.options)
        required: list[Condition] = []

        def narrow(name: str, allowed: Callable[[str], object], values: Iterable[str]) -> None:
            option = options[name]
            kept = tuple(value for value in values if allowed(value))
            if not kept:
                raise InputError(f"--fix and --forbid leave no value for option {name}")
            options[name] = replace(option, values=kept, accepts=lambda value: allowed(value) and option.accepts(value))

        def keep(condition: Condition) -> None:
            name = condition.option
            narrow(name, lambda value: condition.holds({name: value}), options[name].values)

        def require(condition: Condition) -> None:
            required.append(condition)
            keep(condition)
            option = options[condition.option]
            possible = [parent for parent in option.either if parent.option in options]
            for parent in (*option.when, *sorted(possible, key=lambda parent: not parent.holds(fixed))[:1]):
                require(parent)

        for name, value in fixed.items():
            options[name].check(value)
        for name, value in {**held, **fixed}.items():
            narrow(name, value.__eq__, [value] if held.get(name, value) == value else [])
        for name, value in banned:
            self.options[name].check(value)
            narrow(name, value.__ne__, options[name].values)
        for name, value in fixed.items():
            require(Condition(name, (value,)))
        # A forbidden combination whose other parts are now certain rules out the values of its last part.
        narrowed = Space(options.values(), self.encode, self.forbidden)
        for clause in narrowed._avoided:
            doubtful = [p for p in clause if not all(p.holds({p.option: value}) for value in options[p.option].values)]
            if not doubtful:
                raise InputError(f"--fix and --forbid force what the prover refuses: {' '.join(map(str, clause))}")
            if len(doubtful) == 1:
                keep(replace(doubtful[0], negated=not doubtful[0].negated))
        return Space(options.values(), self.encode, self.forbidden, required, self.prover)

    @cached_property
    def configuration_space(self) -> Any:
        """It leaves `either` to `completed`, which drops what is drawn for an inactive option."""
        import ConfigSpace as cs

        space = cs.ConfigurationSpace()
        parameters = {
            name: cs.Categorical(name, option.values, weights=option.prior, default=option.values[0])
            for name, option in self.options.items()
        }
        rules = []
        for name, option in self.options.items():
            parts = [
                cs.InCondition(parameters[name], parameters[part.option], self._values_meeting(part))
                for part in option.when
            ]
            rules += [cs.AndConjunction(*parts)] if len(parts) > 1 else parts
        for clause in self._avoided:
            parts = [cs.ForbiddenInClause(parameters[part.option], self._values_meeting(part)) for part in clause]
            rules += [cs.ForbiddenAndConjunction(*parts)] if len(parts) > 1 else parts
        space.add(*parameters.values(), *rules)
        return space

    def sample(self, count: int, rng: np.random.Generator) -> list[Strategy]:
        self.configuration_space.seed(int(rng.integers(2**31)))
        drawn = self.configuration_space.sample_configuration(max(count, 2))[:count]
        strategies = (self.strategy({name: str(value) for name, value in entry.items()}) for entry in drawn)
        return [strategy for strategy in strategies if strategy]

    def neighbours(self, strategy: Strategy, count: int, rng: np.random.Generator) -> list[Strategy]:
        """Strategies that differ in a few options. A change falls more often where the prior is less sure."""
        import numpy as np

        names = [name for name in strategy.options if name in self.options and len(self.options[name].values) > 1]
        if not names:
            return []
        doubt = np.array(
            [
                1 - option.default_share if strategy.options[name] == option.values[0] else option.default_share
                for name, option in ((name, self.options[name]) for name in names)
            ]
        )
        found = []
        for changes in rng.geometric(0.5, count):
            chosen = dict(strategy.options)
            for index in rng.choice(len(names), changes, p=doubt / doubt.sum()):
                option = self.options[names[index]]
                prior = np.array(option.prior) * [value != strategy.options[option.name] for value in option.values]
                chosen[option.name] = option.values[rng.choice(len(prior), p=prior / prior.sum())]
            found.append(self.strategy(chosen))
        return [neighbour for neighbour in found if neighbour and neighbour != strategy]
