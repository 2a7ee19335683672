"""The tunable numbers of `auto`. docs/method.md says how they were chosen."""

from dataclasses import dataclass


@dataclass(frozen=True)
class AutoSettings:
    """How `auto` learns and chooses. A share is a number from 0 to 1."""

    # The opening, a static schedule that runs before the features are computed.
    opening_share: float = 0.003  # of the budget, when the training runs are as long as the budget
    opening_share_on_short_runs: float = 0.7  # short runs say little about a few neighbours, so it gets most
    shortest_opening: float = 0.1  # seconds, but no more than a tenth of the budget

    # The forest that finds a problem's neighbours.
    trees: int = 120
    leaf_size: int = 2
    features_per_split: float = 0.6  # as a share of all features
    directions: int = 6  # each tree splits on this many random projections of the targets
    centring: float = 0.85  # how much of a problem's overall hardness is subtracted from its targets

    # The search for one problem's schedule.
    neighbours: int = 80
    sharpness: float = 1.5  # a neighbour's weight is its share of the leaves, to this power
    blur: float = 0.35  # the scale of the logistic spread around the logarithm of a neighbour's time
    time_scales: tuple[float, ...] = (0.45, 1.0, 2.2)  # the new problem may be easier or harder for every strategy
    candidates: int = 24  # strategies that the search considers
    time_units: int = 40  # the search moves time between strategies in this many equal parts

    # The cross-validation that decides whether choosing by the problem gains.
    test_trees: int = 24
    tests_per_fold: int = 400  # it stops early once this many problems show a clear result
    fewest_problems: int = 20  # solved ones, in each training fold and in each class of a rule
    least_lead: float = 1.0  # over the static schedule, in standard errors
