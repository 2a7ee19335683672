"""The strategies that a campaign starts from: the user's, and the slices of the prover's own modes."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from slicewise.app.store.records import IncumbentRecord, ModeListing, SliceRecord
from slicewise.optimizer.strategies.space import Space
from slicewise.optimizer.values import Strategy
from slicewise.prover_runner.provers.base import EVERYTHING, Listed, Portfolio, Prover
from slicewise.prover_runner.spaces.restrictions import lost_settings

_OTHER_MODES = 0.25  # their weight beside the usual one's, as if so small a share of the problems were theirs


@dataclass(frozen=True)
class Starters:
    strategies: list[Strategy]  # in the order in which they are tried
    incumbents: list[IncumbentRecord]
    listings: list[ModeListing]


def _in_turns(portfolios: Sequence[Portfolio], space: Space) -> list[Strategy]:
    """Each portfolio's strategies in order. Those that govern more problems get more turns."""
    largest, turns = max(len(portfolio.problems) for portfolio in portfolios), []
    for portfolio in portfolios:
        share = (len(portfolio.problems) / largest or 0.5) * (
            1 if portfolio.name in (portfolios[0].name, None) else _OTHER_MODES
        )
        strategies = filter(None, (space.strategy(part.settings) for part in portfolio.slices))
        turns += [(turn / share**0.5, strategy) for turn, strategy in enumerate(strategies, start=1)]
    return [strategy for _, strategy in sorted(turns, key=lambda turn: turn[0])]


def listings_of(
    portfolios: Sequence[Portfolio], prover: Prover, imported: Callable[[Listed], tuple[int, Strategy] | None]
) -> list[ModeListing]:
    """`imported` gives the campaign's strategy that was made of a slice, with its position, if there is one."""
    whole = prover.space(EVERYTHING)

    def record(part: Listed) -> SliceRecord:
        position, strategy = imported(part) or (None, None)
        unrestricted, lost = whole.strategy(part.settings), lost_settings(part.settings, strategy) if strategy else []
        own = unrestricted if unrestricted and not part.line else Strategy(part.line or "", part.settings)
        same = strategy is not None and not lost and strategy == unrestricted
        return SliceRecord(
            own.name, part.seconds, position, lost, None if same else own.options, prover.known_fault(part.settings)
        )

    named = ((portfolio.name, portfolio) for portfolio in portfolios if portfolio.name)
    return [ModeListing(name, list(map(record, found.slices)), found.problems, found.haste) for name, found in named]


def find_starters(given: Sequence[Strategy], portfolios: Sequence[Portfolio], prover: Prover, space: Space) -> Starters:
    ordered = [*given, *_in_turns(portfolios, space), *filter(None, [space.strategy({})])]
    positions = {strategy: position for position, strategy in enumerate(dict.fromkeys(ordered))}

    def imported(part: Listed) -> tuple[int, Strategy] | None:
        return (positions[strategy], strategy) if (strategy := space.strategy(part.settings)) else None

    listings, shortest = listings_of(portfolios, prover, imported), {p.name: p.shortest_budget for p in portfolios}
    incumbents = [
        IncumbentRecord(
            [(part.position, part.seconds) for part in listing.slices if part.position is not None],
            listing.problems,
            listing.name,
            shortest[listing.name],
        )
        for listing in listings
    ]
    return Starters(list(positions), incumbents, listings)


def changed_slices(listings: Sequence[ModeListing]) -> list[dict[str, object]]:
    """The slices that the campaign's space has only in part."""
    changed = {(listing.name, part.line): part.lost for listing in listings for part in listing.slices if part.lost}
    return [{"mode": mode, "slice": line, "without": lost} for (mode, line), lost in changed.items()]


def describe_changes(listings: Sequence[ModeListing]) -> list[str]:
    lost = [part.lost for part in {part.line: part for listing in listings for part in listing.slices}.values()]
    if not (count := len(changed_slices(listings))):
        return []
    names = Counter(setting.partition("=")[0] for settings in lost for setting in settings)
    return [
        f"{count} of the {len(lost)} slices of the prover's own modes train without a setting that has no effect there "
        f"or is outside the space ({', '.join(name for name, _ in names.most_common())}); `status --json` names them."
    ]
