"""The compiled steps of the low-rank model's Gibbs sampler (Albert and Chib 1993).

A strategy and a problem each have a vector: a main effect, a slope over time, and then their tastes. A cell that is
still unsolved is solved in time bin b if this, plus standard normal noise, is above 0:

    level[b] + (both main effects) + lateness[b] * (both slopes) + (strategy's tastes) . (problem's tastes)
"""

import math

import numpy as np
from numba import njit
from scipy.special import ndtr

from slicewise.optimizer.arrays import Bools, Floats, Ints

MAIN, SLOPE, TASTES = 0, 1, 2  # places in a vector
_WIDEST_SCORE = 5.0
_STEPS_PER_UNIT = 128
_CHANCES = ndtr(np.arange(-_WIDEST_SCORE, _WIDEST_SCORE, 1 / _STEPS_PER_UNIT))


@njit(cache=True, nogil=True, fastmath=True)
def _chance(mean: float) -> float:
    """The chance that a score with this mean is above 0, from a table."""
    return _CHANCES[min(max(int((mean + _WIDEST_SCORE) * _STEPS_PER_UNIT), 0), len(_CHANCES) - 1)]


@njit(cache=True, nogil=True, fastmath=True, inline="always")
def _base(first: Floats, second: Floats) -> float:
    """The part of a mean score that is the same in every bin."""
    base = first[MAIN] + second[MAIN]
    for place in range(TASTES, len(first)):
        base += first[place] * second[place]
    return base


@njit(cache=True, nogil=True, fastmath=True)
def _above_zero(mean: float, rng: np.random.Generator) -> float:
    """Draws from a normal distribution of variance 1, given that the result is positive (Robert 1995)."""
    value = -1.0
    rate = (math.sqrt(mean * mean + 4) - mean) / 2
    while value < 0:
        if mean > 0:
            value = mean + rng.standard_normal()
        else:
            value = rng.standard_exponential() / rate
            if 2 * rng.standard_exponential() < (value - mean - rate) ** 2:
                value = -1.0
    return value


@njit(cache=True, nogil=True, fastmath=True)
def log_likelihoods(
    rows: Ints,
    columns: Ints,
    ends: Floats,
    solved: Bools,
    strategies: Floats,
    problems: Floats,
    levels: Floats,
    lateness: Floats,
    shifts: Floats,
) -> Floats:
    """Returns how much each problem's log likelihood grows if `shifts` are added to the problems' main effects."""
    growth = np.zeros(len(problems))
    for cell in range(len(rows)):
        row, column = rows[cell], columns[cell]
        base, slope = _base(strategies[row], problems[column]), strategies[row, SLOPE] + problems[column, SLOPE]
        odds = 1.0
        for index in range(math.ceil(ends[cell])):
            mean = levels[index] + base + slope * lateness[index]
            before, after, lasted = _chance(mean), _chance(mean + shifts[column]), min(ends[cell] - index, 1)
            is_solve = solved[cell] and index + 1 >= ends[cell]
            odds *= after / before if is_solve else (1 - after * lasted) / (1 - before * lasted)
        growth[column] += math.log(odds)
    return growth


@njit(cache=True, nogil=True, fastmath=True)
def draw_scores(
    rows: Ints,
    columns: Ints,
    ends: Floats,
    solved: Bools,
    strategies: Floats,
    problems: Floats,
    levels: Floats,
    lateness: Floats,
    rng: np.random.Generator,
) -> tuple[Floats, Floats]:
    """Draws the hidden score of each cell in each bin that its run reached. `ends` are the runs' lengths, in bins.

    Returns each cell's sums of the scores and of the scores times lateness, and each bin's sum of the noise.
    """
    sums = np.zeros((len(rows), 2))
    noise = np.zeros(len(levels))
    for cell in range(len(rows)):
        row, column = rows[cell], columns[cell]
        base, slope = _base(strategies[row], problems[column]), strategies[row, SLOPE] + problems[column, SLOPE]
        for index in range(math.ceil(ends[cell])):
            mean = levels[index] + base + slope * lateness[index]
            lasted = ends[cell] - index
            is_above = solved[cell] and lasted <= 1
            if lasted < 1 and not solved[cell]:  # the solve may have been due later in the bin
                chance = _chance(mean)
                is_above = rng.random() * (1 - chance * lasted) < chance * (1 - lasted)
            score = _above_zero(mean, rng) if is_above else -_above_zero(-mean, rng)
            sums[cell, 0] += score
            sums[cell, 1] += score * lateness[index]
            noise[index] += score - mean
    return sums, noise


@njit(cache=True, nogil=True, fastmath=True)
def regressions(
    own: Ints, other: Ints, vectors: Floats, others: Floats, sums: Floats, moments: Floats
) -> tuple[Floats, Floats]:
    """Returns the precision and the gradient of the log likelihood of each of `vectors`, given the `others`.

    Cell i joins `vectors[own[i]]` and `others[other[i]]`. Its `sums` are those of `draw_scores` less the levels. Its
    `moments` are the sums of lateness^0, lateness^1 and lateness^2 over its bins. Only lower triangles are filled.
    """
    count, size = vectors.shape
    precision = np.zeros((count, size, size))
    gradient = np.zeros((count, size))
    for cell in range(len(own)):
        mine, theirs = own[cell], other[cell]
        bins, late, squared = moments[cell, 0], moments[cell, 1], moments[cell, 2]
        base, slope = _base(vectors[mine], others[theirs]), vectors[mine, SLOPE] + others[theirs, SLOPE]
        residual = sums[cell, 0] - bins * base - late * slope
        gradient[mine, MAIN] += residual
        gradient[mine, SLOPE] += sums[cell, 1] - late * base - squared * slope
        precision[mine, MAIN, MAIN] += bins
        precision[mine, SLOPE, MAIN] += late
        precision[mine, SLOPE, SLOPE] += squared
        for place in range(TASTES, size):
            taste = others[theirs, place]
            gradient[mine, place] += residual * taste
            precision[mine, place, MAIN] += bins * taste
            precision[mine, place, SLOPE] += late * taste
            for second in range(TASTES, place + 1):
                precision[mine, place, second] += bins * taste * others[theirs, second]
    return precision, gradient


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _solve_with_noise(matrix: Floats, vector: Floats, rng: np.random.Generator) -> None:
    """Overwrites `vector` with a normal draw of precision `matrix` and mean `matrix^-1 vector`, by Cholesky's method.

    A call of LAPACK would cost more than the work on so small a matrix.
    """
    size = len(vector)
    for row in range(size):
        for column in range(row + 1):
            rest = matrix[row, column]
            for inner in range(column):
                rest -= matrix[row, inner] * matrix[column, inner]
            matrix[row, column] = math.sqrt(rest) if row == column else rest / matrix[column, column]
        for inner in range(row):
            vector[row] -= matrix[row, inner] * vector[inner]
        vector[row] /= matrix[row, row]
    for row in range(size - 1, -1, -1):
        vector[row] += rng.standard_normal()
        for inner in range(row + 1, size):
            vector[row] -= matrix[inner, row] * vector[inner]
        vector[row] /= matrix[row, row]


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def draw_effects(
    effects: Floats,
    variances: Floats,
    starts: Ints,
    members: Ints,
    precision: Floats,
    gradient: Floats,
    rng: np.random.Generator,
) -> None:
    """Draws each of `effects` anew, and keeps `gradient` up to date. An effect has prior mean 0 and these `variances`.

    Effect i is a term of the vectors `members[starts[i]:starts[i + 1]]`, whose `regressions` are given.
    """
    size = effects.shape[1]
    matrix = np.empty((size, size))
    change = np.empty(size)
    for effect in range(len(effects)):
        for row in range(size):
            change[row] = -effects[effect, row] / variances[effect, row]
            for column in range(size):
                matrix[row, column] = (row == column) / variances[effect, row]
        for member in members[starts[effect] : starts[effect + 1]]:
            for row in range(size):
                change[row] += gradient[member, row]
                for column in range(size):
                    matrix[row, column] += precision[member, row, column]
        _solve_with_noise(matrix, change, rng)
        for row in range(size):
            effects[effect, row] += change[row]
        for member in members[starts[effect] : starts[effect + 1]]:
            for row in range(size):
                pull = precision[member, row, row] * change[row]
                for column in range(row):
                    pull += precision[member, row, column] * change[column]
                    gradient[member, column] -= precision[member, row, column] * change[row]
                gradient[member, row] -= pull
