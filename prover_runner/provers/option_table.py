"""The short form in which the built-in provers' options are written down."""

import re
from collections.abc import Callable

from slicewise.optimizer.strategies.space import DEFAULT_SHARE, Option, conditions

RARE, OFTEN, FREE = 0.95, 0.55, 0.25  # prior chances of a default, beside the usual one

WHOLE = re.compile(r"\d{1,9}", re.ASCII).fullmatch
REAL = re.compile(r"\d{1,9}(\.\d{1,20})?", re.ASCII).fullmatch


def option(
    name: str,
    values: str = "off on",
    when: str = "",
    share: float = DEFAULT_SHARE,
    accepts: Callable[[str], object] = lambda _: False,
    either: str = "",
) -> Option:
    return Option(name, tuple(values.split()), conditions(when), share, accepts, either=conditions(either))
