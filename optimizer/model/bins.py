"""The time bins in which the models estimate hazards."""

import numpy as np

from slicewise.optimizer.arrays import Floats, Ints

_MOST_BINS = 15
SHORTEST_TIME = 0.004  # seconds; shorter runs are not told apart


class TimeBins:
    """Bins whose ends double, up to `longest` seconds.

    The hazard is spread evenly over time in the first bin, and evenly over log time in each of the others.
    """

    def __init__(self, longest: float) -> None:
        self.count = int(np.clip(np.ceil(np.log2(longest / SHORTEST_TIME)), 2, _MOST_BINS))
        self._first = longest / 2 ** (self.count - 1)

    @classmethod
    def starting_at(cls, first: float) -> "TimeBins":
        """Returns as many bins as there may be, of which the first ends after about `first` seconds."""
        return cls(max(first, 1.01 * SHORTEST_TIME) * 2 ** (_MOST_BINS - 1))

    def position(self, seconds: Floats) -> Floats:
        """Returns each time measured in bins: 2.5 is the middle of the third bin."""
        scaled = np.asarray(seconds, np.float32) / np.float32(self._first)
        return np.minimum(np.minimum(scaled, 1) + np.log2(np.maximum(scaled, 1)), self.count)

    def index(self, seconds: Floats) -> Ints:
        """Returns the bin in which each time falls."""
        return np.clip(np.ceil(self.position(seconds)).astype(np.int32) - 1, 0, self.count - 1)

    def exposure(self, seconds: Floats) -> Floats:
        """Returns the fraction of each bin that a run of each length lasts through. Bins are a new last axis."""
        return np.clip(self.position(seconds)[..., None] - np.arange(self.count, dtype=np.float32), 0, 1)
