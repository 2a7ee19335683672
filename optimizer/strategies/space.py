"""Where strategies come from, and the usual source: a conditional space of options."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from slicewise.optimizer.errors import InputError
from slicewise.optimizer.values import Origin, Strategy

if TYPE_CHECKING:  # `prove` loads this module, and must start without NumPy
    import numpy as np

# The prior chance of an option's default. With 100 options, a sample still changes about 15.
DEFAULT_SHARE = 0.8


def _normalised(weights: Sequence[float]) -> list[float]:
    total = sum(weights)
    return [weight / total for weight in weights]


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
    """Parses conditions written as `a=x|y b!=z`."""
    parsed = []
    for part in text.split():
        name, _, values = part.partition("=")
        parsed.append(Condition(name.removesuffix("!"), tuple(values.split("|")), name.endswith("!")))
    return tuple(parsed)


@dataclass(frozen=True)
class Option:
    """One option of a prover. It is active if all conditions of `when` hold, and one of `either` if there are any.

    `values` are what the search tries, the default first. `accepts` says which other values a strategy from outside may
    have, such as any number.
    """

    name: str
    values: tuple[str, ...]
    when: tuple[Condition, ...] = ()
    default_share: float = DEFAULT_SHARE
    accepts: Callable[[str], object] = field(default=lambda _: False, compare=False)
    weights: tuple[float, ...] = ()  # a prior weight for each value, in place of `default_share`
    either: tuple[Condition, ...] = ()

    def is_active(self, options: Mapping[str, str]) -> bool:
        alternative = not self.either or any(condition.holds(options) for condition in self.either)
        return alternative and all(condition.holds(options) for condition in self.when)

    @property
    def prior(self) -> list[float]:
        """The chance of drawing each of `values`."""
        if self.weights:
            return _normalised(self.weights)
        others = len(self.values) - 1
        return [self.default_share, *[(1 - self.default_share) / others] * others] if others else [1.0]

    def check(self, value: str) -> None:
        if value not in self.values and not self.accepts(value):
            raise InputError(f"option {self.name} does not take {value!r}; it takes {', '.join(self.values)}")


class Source(ABC):
    """Offers strategies to a trainer. It may repeat itself, and may return fewer than were asked for."""

    @abstractmethod
    def sample(self, count: int, rng: np.random.Generator) -> list[Strategy]:
        """Returns up to `count` random strategies."""

    @abstractmethod
    def neighbours(self, strategy: Strategy, count: int, rng: np.random.Generator) -> list[Strategy]:
        """Returns up to `count` strategies that are similar to `strategy`, but not equal to it."""

    @abstractmethod
    def nearest(self, settings: Mapping[str, str], rng: np.random.Generator) -> Strategy:
        """Returns the strategy on offer that is most like `settings`, which maps options to values."""


class Space(Source):
    """All strategies that can be made from `options`, in which each option comes after those that it depends on.

    `encode` turns a strategy's options into its name. No strategy meets all the conditions of an entry in `forbidden`,
    and every strategy meets all of `required`.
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
        # The clauses that a sample could meet. The others need a value that only `accepts` admits.
        self._avoided = [clause for clause in self.forbidden if all(map(self._values_meeting, clause))]
        self.required = list(required)

    def _values_meeting(self, condition: Condition) -> list[str]:
        values = self.options[condition.option].values if condition.option in self.options else ()
        return [value for value in values if condition.holds({condition.option: value})]

    def strategy(self, chosen: Mapping[str, str], origin: Origin = Origin.GIVEN) -> Strategy | None:
        """Returns the strategy with the `chosen` values and defaults for the rest, or None if it is not allowed."""
        options = self.completed(chosen)
        return Strategy(self.encode(options), options, origin, self.prover) if self.allows(options) else None

    def completed(self, chosen: Mapping[str, str]) -> dict[str, str]:
        """Returns all active options, with the default wherever `chosen` has no valid value."""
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
        """Returns a narrower space, or raises `InputError` if the restrictions contradict each other.

        A `fixed` option is always active and has its value. A `held` one has its value whenever it is active. No
        (option, value) in `banned` is used.
        """
        options = dict(self.options)
        required: list[Condition] = []

        def narrow(name: str, allowed: Callable[[str], object], values: Iterable[str]) -> None:
            option = options[name]
            kept = tuple(value for value in values if allowed(value))
            if not kept:
                raise InputError(f"--fix and --forbid leave no value for option {name}")
            options[name] = replace(option, values=kept, accepts=lambda value: allowed(value) and option.accepts(value))

        def keep(condition: Condition) -> None:
            """Drops the values that break the condition."""
            name = condition.option
            narrow(name, lambda value: condition.holds({name: value}), options[name].values)

        def require(condition: Condition) -> None:
            """Makes the condition hold, and with it those that its option needs to be active."""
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
        """The space as a ConfigSpace. It ignores `either`, so `completed` must drop the options that are inactive."""
        # `prove` loads this module, and must start without ConfigSpace.
        from slicewise.optimizer.strategies.config_space import configuration_space  # noqa: PLC0415

        def plain(clause: Iterable[Condition]) -> list[tuple[str, list[str]]]:
            return [(part.option, self._values_meeting(part)) for part in clause]

        priors = {name: dict(zip(option.values, option.prior, strict=True)) for name, option in self.options.items()}
        active_if = {name: plain(option.when) for name, option in self.options.items()}
        return configuration_space(priors, active_if, [plain(clause) for clause in self._avoided])

    def sample(self, count: int, rng: np.random.Generator) -> list[Strategy]:
        self.configuration_space.seed(int(rng.integers(2**31)))
        drawn = self.configuration_space.sample_configuration(max(count, 2))[:count]
        strategies = (self.strategy({name: str(value) for name, value in entry.items()}) for entry in drawn)
        return [strategy for strategy in strategies if strategy]

    def neighbours(self, strategy: Strategy, count: int, rng: np.random.Generator) -> list[Strategy]:
        """Changes about two options. One that is at its default is less likely to change than one that is not."""
        current = strategy.options
        options = [self.options[name] for name in current if name in self.options]
        options = [option for option in options if len(option.values) > 1]
        if not options:
            return []
        chances = _normalised(
            [1 - o.default_share if current[o.name] == o.values[0] else o.default_share for o in options]
        )
        found = []
        for changes in rng.geometric(0.5, count):
            chosen = dict(current)
            for index in rng.choice(len(options), changes, p=chances):
                option = options[index]
                pairs = zip(option.values, option.prior, strict=True)
                prior = _normalised([0 if value == current[option.name] else chance for value, chance in pairs])
                chosen[option.name] = option.values[rng.choice(len(prior), p=prior)]
            found.append(self.strategy(chosen))
        return [neighbour for neighbour in found if neighbour and neighbour != strategy]
