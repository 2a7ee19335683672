"""Time in bins that double in length, each with a constant hazard on the logarithmic scale."""

import numpy as np

from slicewise.optimizer.arrays import Floats, Ints

_MOST_BINS = 15
SHORTEST_TIME = 0.004


class TimeBins:
    def __init__(self, longest: float) -> None:
        self.count = int(np.clip(np.ceil(np.log2(longest / SHORTEST_TIME)), 2, _MOST_BINS))
        self._first = longest / 2 ** (self.count - 1)

    def position(self, seconds: Floats) -> Floats:
        """How many bins lie below each time, with the fraction of the one that holds it."""
        scaled = np.asarray(seconds, np.float32) / np.float32(self._first)
        return np.minimum(np.minimum(scaled, 1) + np.log2(np.maximum(scaled, 1)), self.count)

    def index(self, seconds: Floats) -> Ints:
        return np.clip(np.ceil(self.position(seconds)).astype(np.int32) - 1, 0, self.count - 1)

    def exposure(self, seconds: Floats) -> Floats:
        """The fraction of each bin, on a new last axis, that a run of this length passes through."""
        return np.clip(self.position(seconds)[..., None] - np.arange(self.count, dtype=np.float32), 0, 1)
