"""E's strategies as command lines, such as `-tLPO4 -H'(5*Clauseweight(ConstPrio,3,1,1),1*FIFOWeight(ConstPrio))'`."""

import re
import shlex
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from decimal import Decimal

from slicewise.optimizer.errors import InputError
from slicewise.prover_runner.provers.e import options as table
from slicewise.prover_runner.provers.option_table import REAL, split_words

# Prefixes of the options that are not flags of E, but parts from which a flag is composed.
COMPOSED = ("paramod", "sine-", "queue-", "slot", *(f"{queue}-" for queue in table.QUEUES))

_SHORT_WITH_VALUE = {
    "C": "processed-clauses-limit",
    "D": "define-weight-function",
    "F": "forward-demod-level",
    "G": "order-precedence-generation",
    "H": "define-heuristic",
    "P": "processed-set-limit",
    "T": "total-clause-set-limit",
    "U": "unprocessed-limit",
    "W": "literal-selection-strategy",
    "c": "order-constant-weight",
    "l": "output-level",
    "m": "memory-limit",
    "o": "output-file",
    "t": "term-ordering",
    "w": "order-weight-generation",
    "x": "expert-heuristic",
}
_SHORT_SWITCHES = {
    "0": "print-detailed-statistics",
    "R": "resources-info",
    "S": "print-saturated",
    "V": "version",
    "d": "full-deriv",
    "e": "full-equational-rep",
    "g": "prefer-general-demodulators",
    "h": "help",
    "i": "inherit-paramod-literals",
    "j": "inherit-goal-pm-literals",
    "n": "eqn-no-infix",
    "p": "proof-object",
    "s": "silent",
    "u": "strong-forward-subsumption",
    "v": "verbose",
}
_WHEN_BARE = {
    "sine": "Auto",
    "split-clauses": "7",
    "definitional-cnf": "24",
    "goal-defs": "All",
}  # E's values if a flag has none
_QUEUE = r"0*([1-9][0-9]*)[*.](\w+\([^()]*\))"
_HEURISTIC = re.compile(rf"(?:(?P<name>\w+)=)?\({_QUEUE}(?:,{_QUEUE})*\)")
_DEFAULT_HEURISTIC = "Default"  # E's name for one that is defined without a name
_OPTIONS = {option.name: option for option in table.OPTIONS}
_VALUES = {option.name: option.values for option in table.OPTIONS}


def _filled(template: str, prefix: str, options: Mapping[str, str]) -> str:
    """The template with each {x} replaced by the option `prefix + x`. `off` becomes an empty argument."""
    values = {name.removeprefix(prefix): "" if value == "off" else value for name, value in options.items()}
    return template.format_map(values)


def _slot(options: Mapping[str, str], number: int) -> str:
    function, _, arguments = options[f"slot{number}-function"].partition("(")
    comma = "" if arguments == ")" else ","
    return f"{options[f'slot{number}-turns']}*{function}({options[f'slot{number}-priority']}{comma}{arguments}"


def _heuristic(options: Mapping[str, str]) -> str:
    if (slots := options.get("slots", "off")) != "off":
        return ",".join(_slot(options, number) for number in range(1, int(slots) + 1))
    return ",".join(
        f"{turns}*{_filled(function, f'{queue}-', options)}"
        for queue, function in table.QUEUES.items()
        if (turns := options.get(f"queue-{queue}", "0")) != "0"
    )


def encode(options: Mapping[str, str]) -> str:
    """Returns the settings as E's long options, quoted for a shell."""
    flags = []
    for name, value in options.items():
        if value == "off":
            continue
        if name == "paramod":
            flags.append(f"--{value}-paramod")
        elif (name, value) == ("auto", "schedule"):
            flags.append("--auto-schedule")
        elif (name, value) == ("sine", "on"):
            flags.append(f"--sine={_filled(table.SINE, 'sine-', options)}")
        elif not name.startswith(COMPOSED):
            flags.append(f"--{name}" if value == "on" else f"--{name}={value}")
    if queues := _heuristic(options):
        flags.append(f"--define-heuristic=({queues})")
    return shlex.join(flags)


def _same(one: str, other: str) -> bool:
    """Compares numbers by value, and anything else as text."""
    return Decimal(one) == Decimal(other) if REAL(one) and REAL(other) else one == other


def _canonical(name: str, value: str) -> str:
    """The space's spelling of a number: `2` for `02`."""
    return next((known for known in _VALUES.get(name, ()) if _same(known, value)), value)


def _read_template(template: str, prefix: str, text: str) -> dict[str, str] | None:
    """The inverse of `_filled`. Returns None if the text does not fit the template."""
    wanted = re.split(r"([(,)])", template)
    given = re.split(r"([(,)])", text)
    if len(wanted) != len(given):
        return None
    settings = {}
    for part, value in zip(wanted, given, strict=True):
        if part.startswith("{"):
            name = prefix + part.strip("{}")
            settings[name] = _canonical(name, value or "off")
        elif not _same(part, value):
            return None
    return settings


def _read_slots(queues: Sequence[tuple[str, str]]) -> dict[str, str]:
    if len(queues) > table.MOST_SLOTS:
        raise InputError(f"the search space has at most {table.MOST_SLOTS} queues")
    settings = {"slots": str(len(queues))}
    for number, (turns, call) in enumerate(queues, start=1):
        function, _, arguments = call.removesuffix(")").partition("(")
        priority, _, rest = arguments.partition(",")
        parts = {"turns": turns, "function": f"{function}({rest})", "priority": priority}
        settings |= {f"slot{number}-{part}": value for part, value in parts.items()}
    return settings


def _read_heuristic(text: str, selected: str) -> list[tuple[str, str]]:
    """Returns the turns and the function of each queue. `selected` names the heuristic that E is told to use."""
    if not (match := _HEURISTIC.fullmatch(text)):
        raise InputError(
            f"expected a heuristic such as (5*Clauseweight(ConstPrio,3,1,1),1*FIFOWeight(ConstPrio)): {text!r}"
        )
    if (name := match["name"] or _DEFAULT_HEURISTIC) != selected:
        raise InputError(f"E would use the heuristic {selected}, not the one defined here; select it with -x {name}")
    return re.findall(_QUEUE, text)


def _read_queues(queues: Sequence[tuple[str, str]]) -> dict[str, str]:
    settings = {f"queue-{queue}": "0" for queue in table.QUEUES}
    order = []
    for turns, call in queues:
        for queue, function in table.QUEUES.items():
            if queue not in order and (arguments := _read_template(function, f"{queue}-", call)):
                settings |= {f"queue-{queue}": turns, **arguments}
                order.append(queue)
                break
        else:
            raise InputError(
                f"the queue {call} is not in the search space, which has one each of {', '.join(table.QUEUES.values())}"
            )
    if order != [queue for queue in table.QUEUES if queue in order]:
        raise InputError(f"queues take turns in a fixed order in the search space; write ({_heuristic(settings)})")
    return settings


def _read_sine(text: str) -> dict[str, str]:
    if not (arguments := _read_template(table.SINE, "sine-", text)):
        raise InputError(f"the filter {text} is not in the search space, which has Auto and {table.SINE}")
    if arguments["sine-seed"] == "off":
        arguments["sine-seed"] = "nohypos"
    return {"sine": "on", **arguments}


def _flags(words: Iterator[str]) -> Iterator[tuple[str, str]]:
    """Yields each option's long name and value. As in E, only a short option may have its value in the next word."""
    for word in words:
        if word == "--auto-schedule":
            yield "auto", "schedule"
        elif paramod := re.fullmatch(r"--([\w-]*)-paramod", word):
            yield "paramod", paramod[1]
        elif long := re.fullmatch(r"--([\w-]+)(?:=(.+))?", word):
            yield long[1], long[2] or _WHEN_BARE.get(long[1], "on")
        elif word.startswith("-") and word[1:2] in _SHORT_WITH_VALUE:
            if not (value := word[2:] or next(words, "")):
                raise InputError(f"{word} needs a value")
            yield _SHORT_WITH_VALUE[word[1]], value
        elif word.startswith("-") and word[1:] and set(word[1:]) <= _SHORT_SWITCHES.keys():
            yield from ((_SHORT_SWITCHES[letter], "on") for letter in word[1:])
        else:
            raise InputError(f"{word!r} is not an option of E; write --NAME, --NAME=VALUE, or a short one like -tLPO4")


def _each_once(pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    settings: dict[str, str] = {}
    for name, value in pairs:
        if settings.setdefault(name, value) != value:
            raise InputError(f"{name} is given as both {settings[name]} and {value}; keep one")
    return settings


def _is_offered(settings: Mapping[str, str]) -> bool:
    return all(value in _OPTIONS[name].values or _OPTIONS[name].accepts(value) for name, value in settings.items())


def read_flags(words: list[str], free_form: bool) -> dict[str, str]:
    """With `free_form`, as for E 3, a heuristic or filter is kept whole if the options for its parts cannot hold it."""

    def parts_of(read: Callable[[], dict[str, str]], whole: Callable[[], dict[str, str]]) -> dict[str, str]:
        with suppress(InputError):
            if _is_offered(found := read()):
                return found
        return whole() if free_form else read()

    tidy = (re.sub(r"\s*([(),*.=])\s*", r"\1", word.strip()) for word in words)
    flags = _each_once((name, _canonical(name, value)) for name, value in _flags(tidy))
    # An option that the command line does not name is off, as it is for E.
    absent = {name: "off" for name, values in _VALUES.items() if "off" in values}
    if flags.get("auto", "off") == "off":
        absent["literal-selection-strategy"] = "NoSelection"
    parts: dict[str, str] = {}
    if "define-heuristic" in flags:
        queues = _read_heuristic(flags.pop("define-heuristic"), flags.pop("expert-heuristic", _DEFAULT_HEURISTIC))
        parts |= parts_of(lambda: _read_queues(queues), lambda: _read_slots(queues))
    if "(" in flags.get("sine", ""):
        sine = flags.pop("sine")
        parts |= parts_of(lambda: _read_sine(sine), lambda: {"sine": sine})
    return absent | _each_once([*flags.items(), *parts.items()])


def decode(text: str, free_form: bool = False) -> dict[str, str]:
    """Reads E's options, short or long, or `NAME=VALUE` pairs."""
    words = split_words(text)
    if words and words[0].startswith("-"):
        return read_flags(words, free_form)
    if not all("=" in word for word in words):
        raise InputError(f"expected only E's options, such as -tLPO4 --condense, or only NAME=VALUE pairs: {text!r}")
    return _each_once((name, value) for name, _, value in (word.partition("=") for word in words))
