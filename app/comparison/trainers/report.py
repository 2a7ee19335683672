"""The statistics of a comparison of trainers."""

from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean
from typing import Any

import numpy as np
from scipy.special import stdtrit

from slicewise.app.comparison.trainers.cells import Case, CaseScore

Document = dict[str, Any]


def estimate(by_seed: Iterable[float]) -> Document:
    """Returns the mean and its 95% t interval. With one seed the interval is None."""
    values = np.array(list(by_seed))
    mean, count = float(values.mean()), len(values)
    width = float(stdtrit(count - 1, 0.975) * values.std(ddof=1) / np.sqrt(count)) if count > 1 else None
    return {"mean": mean, "interval": None if width is None else [mean - width, mean + width], "seeds": count}


def shortened(train_time: float, ratio: float) -> float:
    return round(train_time / ratio, 6)


def lead(
    scores: Mapping[Case, CaseScore], ours: str, theirs: Mapping[float, str], ratio: float, seeds: Sequence[int]
) -> Document:
    """Estimates our coverage at T / ratio minus theirs at T, paired by seed and averaged over T.

    `theirs` maps each train time T to the rival's method for it.
    """
    return estimate(
        fmean(
            scores[Case(ours, shortened(time, ratio), seed)].coverage - scores[Case(method, time, seed)].coverage
            for time, method in theirs.items()
        )
        for seed in seeds
    )


def curve(scores: Mapping[Case, CaseScore], methods: Mapping[float, str], seeds: Sequence[int]) -> list[Document]:
    """Estimates the coverage at each train time. `methods` maps each time to the method to use for it."""
    return [
        {
            "train_time": time,
            "prover_seconds": fmean(score.prover_seconds for score in row),
            **estimate(score.coverage for score in row),
        }
        for time, method in sorted(methods.items())
        for row in [[scores[Case(method, time, seed)] for seed in seeds]]
    ]
