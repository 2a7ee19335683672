"""Splitting problems by family, and comparing results on the held-out side."""

import hashlib
from collections import Counter
from collections.abc import Sequence

import numpy as np

from slicewise.optimizer.arrays import Bools, Floats, Ints
from slicewise.optimizer.errors import InputError


def hold_out(families: Sequence[str], share: float, seed: int) -> Bools:
    """Returns which problems to hold out: whole families, as near to `share` of the problems as their sizes allow.

    Families are taken in the order of a hash, so that a set and a larger one hold out mostly the same families.
    """
    if share == 0:
        return np.zeros(len(families), bool)
    sizes = Counter(families)
    if len(sizes) < 2:
        raise InputError("all problems are of one family, so none can be held out; use --family, --test or --holdout 0")
    order = sorted(sizes, key=lambda family: hashlib.sha256(f"{seed} {family}".encode(errors="replace")).digest())
    chosen: set[str] = set()
    wanted = share * len(families)
    for family in order:
        if sizes[family] < 2 * wanted and len(chosen) < len(sizes) - 1:
            chosen.add(family)
            wanted -= sizes[family]
    chosen = chosen or {min(order, key=sizes.__getitem__)}
    return np.array([family in chosen for family in families])


def folds_of(families: Ints, count: int, rng: np.random.Generator) -> Ints:
    """Returns each problem's fold. Families stay whole: the largest go first, each into the smallest fold so far."""
    _, family, sizes = np.unique(families, return_inverse=True, return_counts=True)
    folds, loads = np.zeros(len(sizes), int), np.zeros(count, int)
    for index in np.lexsort((rng.random(len(sizes)), -sizes)).tolist():
        folds[index] = loads.argmin()
        loads[folds[index]] += sizes[index]
    return folds[family]


def permutation_test(differences: Floats, permutations: int, rng: np.random.Generator) -> Floats:
    """Returns, for each row of paired differences, the two-sided p-value of its mean under random sign flips."""
    differences = differences[:, differences.any(axis=0)]
    totals = differences.sum(axis=1)
    extreme = np.zeros(len(differences))
    count = differences.shape[1]
    observed = np.abs(totals) - 1e-9 * np.abs(differences).sum(axis=1)
    batch = max(2**22 // (count + 1), 1)
    for start in range(0, permutations, batch):
        packed = rng.integers(256, size=(min(batch, permutations - start), count // 8 + 1), dtype=np.uint8)
        flipped = np.unpackbits(packed, axis=1)[:, :count].astype(float) @ differences.T
        extreme += (np.abs(totals - 2 * flipped) >= observed).sum(axis=0)
    return (extreme + 1) / (permutations + 1)


def paired_interval(first: Bools, second: Bools, families: Sequence[str]) -> tuple[float, float]:
    """Returns a 95% confidence interval for the share solved by `first` less the share solved by `second`.

    It is the wider of two: a t interval with families as the units, and Agresti and Min's for independent pairs, which
    keeps its coverage when few problems differ.
    """
    from scipy.special import stdtrit  # noqa: PLC0415  (slow to load, and splitting does not need it)

    differences = first.astype(float) - second
    count = len(differences)
    mean = float(differences.mean())
    discordant = np.count_nonzero(differences) + 1
    padded = count + 2
    width = 1.96 * np.sqrt(discordant - differences.sum() ** 2 / padded) / padded
    residuals = np.bincount(np.unique(families, return_inverse=True)[1], differences - mean)
    if (groups := len(residuals)) > 1:
        width = max(width, stdtrit(groups - 1, 0.975) * np.sqrt((residuals**2).sum() * groups / (groups - 1)) / count)
    return max(mean - float(width), -1.0), min(mean + float(width), 1.0)
