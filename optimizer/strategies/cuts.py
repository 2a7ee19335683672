"""The two options by which a strategy of any prover gets only some of a problem's axioms."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import cycle

from slicewise.optimizer.errors import InputError
from slicewise.optimizer.strategies.space import Condition, Option, Space
from slicewise.optimizer.values import ALL_AXIOMS, AXIOMS, RANKING, Cut, Ranking, Strategy

LEAST_AXIOMS = 128  # that a quarter of the problems must have
_COUNTS = (8, 16, 24, 32, 48, 64, 96, 128, 192, 256, 512, 1024)
_MOST_KEPT = 0.6  # of those problems' axioms
_WHOLE_SHARE = 0.5  # the prior chance that a strategy gets all axioms
_RANKING_WEIGHTS = {Ranking.LEARNED: 6, Ranking.LIKENESS: 1, Ranking.ORDER: 1}

Choices = Mapping[str, Sequence[str]]  # the counts under `AXIOMS` and the rankings under `RANKING`; empty for no cuts


def is_about_cuts(restriction: str) -> bool:
    """Whether an entry of `--fix` or `--forbid` names one of the two options."""
    return restriction.partition("=")[0] in (AXIOMS, RANKING)


def _checked(flag: str, text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if name == AXIOMS:
        is_valid = (value.isascii() and value.isdecimal() and value[0] != "0" and len(value) < 8) or (
            value == ALL_AXIOMS and flag == "--fix"
        )
    else:
        is_valid = value in list(Ranking)
    if not is_valid and (equals or flag == "--fix"):
        rule = f"a number, or for --fix {ALL_AXIOMS}" if name == AXIOMS else f"one of {', '.join(Ranking)}"
        raise InputError(f"{flag} {text}: {name} takes {rule}")
    return name, value


def cut_choices(axioms: int, fix: Iterable[str], forbid: Iterable[str]) -> Choices:
    """Returns what the options may be, if a quarter of the problems have so many `axioms`.

    `fix` and `forbid` hold only entries that are about cuts. Fixing a value turns cuts on for small problems too.
    """
    fixed: dict[str, str] = {}
    for name, value in (_checked("--fix", text) for text in fix):
        if fixed.setdefault(name, value) != value:
            raise InputError(f"--fix {name}={value}: expected one value for each name")
    forbidden = {_checked("--forbid", text) for text in forbid}
    counts = [str(count) for count in _COUNTS if count <= _MOST_KEPT * axioms and (fixed or axioms >= LEAST_AXIOMS)]
    choices = {}
    for name, values in ((AXIOMS, counts), (RANKING, list(map(str, Ranking)))):
        offered = [fixed[name]] if name in fixed else values
        choices[name] = [v for v in offered if v != ALL_AXIOMS and not forbidden & {(name, v), (name, "")}]
    return choices if all(choices.values()) else {}


def with_cuts(space: Space, choices: Choices) -> Space:
    """Adds the two options. A strategy that gets all axioms keeps its name."""
    if not choices:
        return space
    weights = tuple(_RANKING_WEIGHTS[Ranking(ranking)] for ranking in choices[RANKING])
    is_cut = Condition(AXIOMS, (ALL_AXIOMS,), negated=True)
    options = (
        Option(AXIOMS, (ALL_AXIOMS, *choices[AXIOMS]), default_share=_WHOLE_SHARE),
        Option(RANKING, tuple(choices[RANKING]), (is_cut,), weights[0] / sum(weights), weights=weights),
    )

    def encode(chosen: Mapping[str, str]) -> str:
        own = space.encode({name: value for name, value in chosen.items() if name in space.options})
        return f"{own} {Cut(Ranking(chosen[RANKING]), int(chosen[AXIOMS]))}" if RANKING in chosen else own

    return Space([*space.options.values(), *options], encode, space.forbidden, space.required, space.prover)


def cut_variants(strategies: Iterable[Strategy], space: Space) -> Iterator[Strategy]:
    """Yields a cut variant of each strategy, if the space has cuts. The counts and the rankings take turns."""
    if RANKING not in space.options:
        return
    counts, option = space.options[AXIOMS].values[1:], space.options[RANKING]
    middle_first = sorted(counts, key=lambda count: abs(counts.index(count) - len(counts) // 2))
    # An odd number of turns, so that a ranking does not always meet the same few counts.
    turns = [value for turn in range(7) for value, w in zip(option.values, option.weights, strict=True) if turn < w]
    for strategy, count, ranking in zip(strategies, cycle(middle_first), cycle([*turns, *turns, turns[0]])):
        if variant := space.strategy({**strategy.options, AXIOMS: count, RANKING: ranking}):
            yield variant
