"""Vampire's strategy strings, such as `dis-1011_3:2_av=off:sp=const_min_20`."""

import re
from collections.abc import Mapping

from slicewise.optimizer.errors import InputError

_ALGORITHMS = {"lrs": "lrs", "dis": "discount", "ott": "otter", "fmb": "fmb"}
_PREFIXES = {algorithm: prefix for prefix, algorithm in _ALGORITHMS.items()}
_IN_HEAD = ("sa", "s", "awr")
SHAPE = r"(lrs|dis|ott|fmb)([+-]\d+)_(\d+(?::\d+)?)(?:_([a-z]\w*=[\w=:,.-]*?))?"
_STRING = re.compile(SHAPE + r"(?:_(\d+))?", re.ASCII)


def decode(text: str) -> tuple[dict[str, str], int]:
    """The options, and the time in deciseconds (0 if there is none)."""
    match = _STRING.fullmatch(text)
    if match is None:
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
    """One string for each setting: options are sorted, and the time is left off."""
    head = f"{_PREFIXES[options['sa']]}{int(options.get('s', 10)):+d}_{options.get('awr', '1:1')}"
    rest = ":".join(f"{name}={value}" for name, value in sorted(options.items()) if name not in _IN_HEAD)
    return f"{head}_{rest}" if rest else head
