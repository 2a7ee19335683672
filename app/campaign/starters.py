"""The strategies that a campaign starts from: the user's, and the slices of the prover's own modes."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from slicewise.app.campaign.report import changed_slices
from slicewise.app.evidence.modes import listings_of
from slicewise.app.store.records import IncumbentRecord, ModeListing
from slicewise.optimizer.strategies.space import Space
from slicewise.optimizer.values import Strategy
from slicewise.prover_runner.provers.base import Portfolio, Prover

_OTHER_MODES = 0.25  # the weight of a mode other than the prover's usual one


@dataclass(frozen=True)
class Starters:
    strategies: list[Strategy]  # in the order in which they are tried
    positions: list[int]  # theirs in the campaign
    incumbents: list[IncumbentRecord]
    listings: list[ModeListing]


def _interleaved(portfolios: Sequence[Portfolio], space: Space) -> list[Strategy]:
    """Merges the portfolios' strategies. Each gets turns in proportion to the square root of its share of problems."""
    largest = max(len(portfolio.problems) for portfolio in portfolios)
    turns = []
    for portfolio in portfolios:
        share = len(portfolio.problems) / largest or 0.5
        if portfolio.name not in (portfolios[0].name, None):
            share *= _OTHER_MODES
        strategies = filter(None, (space.strategy(part.settings) for part in portfolio.slices))
        turns += [(turn / share**0.5, strategy) for turn, strategy in enumerate(strategies, start=1)]
    return [strategy for _, strategy in sorted(turns, key=lambda turn: turn[0])]


def find_starters(
    given: Sequence[Strategy],
    portfolios: Sequence[Portfolio],
    prover: Prover,
    space: Space,
    problem_ids: Sequence[int],
    before: Sequence[Strategy],
) -> Starters:
    """`portfolios` are what the prover listed for the problems with these ids. `before` are other provers' starters."""
    strategies = list(dict.fromkeys([*given, *_interleaved(portfolios, space), *filter(None, [space.strategy({})])]))
    listings = listings_of(portfolios, prover, problem_ids, space, [*before, *strategies])
    shortest = {portfolio.name: portfolio.shortest_budget for portfolio in portfolios}
    incumbents = []
    for listing in listings:
        slices = [(part.position, part.designed_seconds) for part in listing.slices if part.position is not None]
        incumbents.append(IncumbentRecord(slices, listing.problems, listing.name, shortest[listing.name]))
    return Starters(strategies, list(range(len(before), len(before) + len(strategies))), incumbents, listings)


def describe_changes(listings: Sequence[ModeListing]) -> list[str]:
    """Returns a note on the slices that lose settings in the campaign's space, if there are any."""
    lost = [part.lost for part in {part.line: part for listing in listings for part in listing.slices}.values()]
    if not (count := len(changed_slices(listings))):
        return []
    names = Counter(setting.partition("=")[0] for settings in lost for setting in settings)
    return [
        f"{count} of the {len(lost)} slices of the prover's own modes train without a setting that has no effect there "
        f"or is outside the space ({', '.join(name for name, _ in names.most_common())}); `status --json` names them."
    ]
