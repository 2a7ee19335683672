"""Short notations for writing down a prover's options and their settings."""

import re
import shlex
from collections.abc import Callable

from slicewise.optimizer.errors import InputError
from slicewise.optimizer.strategies.space import DEFAULT_SHARE, Option, conditions

# Values for `share`, named for how often a sampled strategy changes the option.
RARE = 0.95
OFTEN = 0.55
FREE = 0.25


def matching(pattern: str) -> Callable[[str], object]:
    """A test for `Option.accepts`: whether the whole value matches the pattern."""
    return re.compile(pattern, re.ASCII).fullmatch


WHOLE = matching(r"\d{1,9}")
REAL = matching(r"\d{1,9}(\.\d{1,20})?")


def option(
    name: str,
    values: str = "off on",
    when: str = "",
    share: float = DEFAULT_SHARE,
    accepts: Callable[[str], object] = lambda _: False,
    either: str = "",
) -> Option:
    """One row of a table of options.

    `values` are those that the search tries, with the default first, and `share` is the prior probability of the
    default. `accepts` admits further values from users and portfolios. The option is active if all the conditions in
    `when` hold, and at least one in `either`, if that has any. Conditions are written as `a=x|y b!=z`.
    """
    return Option(name, tuple(values.split()), conditions(when), share, accepts, either=conditions(either))


def split_words(text: str) -> list[str]:
    """Splits as a shell would. Raises `InputError` for an unclosed quote."""
    try:
        return shlex.split(text)
    except ValueError as error:
        raise InputError(f"{error} in {text!r}") from error


def read_pairs(text: str) -> dict[str, str]:
    """Reads `name=value name=value`."""
    words = split_words(text)
    if not all("=" in word for word in words):
        raise InputError(f"expected NAME=VALUE pairs: {text!r}")
    return dict(word.split("=", 1) for word in words)
