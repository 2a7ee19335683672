"""Vampire's strategy strings, such as `dis-1011_3:2_av=off:sp=const_min_20`.

The parts are the saturation algorithm (`sa`), the literal selection (`s`), the age:weight ratio (`awr`), any other
options, and the time in deciseconds.
"""

import re
from collections.abc import Mapping

from slicewise.optimizer.errors import InputError

_ALGORITHMS = {"lrs": "lrs", "dis": "discount", "ott": "otter", "fmb": "fmb"}
_PREFIXES = {algorithm: prefix for prefix, algorithm in _ALGORITHMS.items()}
IN_HEAD = ("sa", "s", "awr")  # the options that are written by position, without their names
SHAPE = r"(lrs|dis|ott|fmb)([+-]\d+)_(\d+(?::\d+)?)(?:_([a-z]\w*=[\w=:,.-]*?))?"
_STRING = re.compile(SHAPE + r"(?:_(\d+))?", re.ASCII)


def decode(text: str) -> tuple[dict[str, str], int]:
    """Returns the options, and the time in deciseconds (0 if there is none). Raises `InputError` for other text."""
    if not (match := _STRING.fullmatch(text)):
        raise InputError(f"not a Vampire strategy such as dis+10_1:4_av=off_20: {text!r}")
    algorithm, selection, ratio, rest, time = match.groups()
    options = {"sa": _ALGORITHMS[algorithm], "s": str(int(selection)), "awr": ratio if ":" in ratio else f"1:{ratio}"}
    for setting in rest.split(":") if rest else ():
        name, equals, value = setting.partition("=")
        if not equals:
            raise InputError(f"{setting!r} has no value in {text!r}")
        options[name] = value
    return options, int(time or 0)


def encode(options: Mapping[str, str]) -> str:
    """Returns the string without a time. Options are sorted, so that equal settings give equal strings."""
    head = f"{_PREFIXES[options['sa']]}{int(options.get('s', 10)):+d}_{options.get('awr', '1:1')}"
    rest = ":".join(f"{name}={value}" for name, value in sorted(options.items()) if name not in IN_HEAD)
    return f"{head}_{rest}" if rest else head
