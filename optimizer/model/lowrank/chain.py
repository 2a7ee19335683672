"""The Markov chain that fits the low-rank model. It can go on from its last state when more runs have come in."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import ndtri

from slicewise.optimizer.arrays import Bools, Floats, Ints
from slicewise.optimizer.model.bins import TimeBins
from slicewise.optimizer.model.lowrank.draw import Draw
from slicewise.optimizer.model.lowrank.gibbs import (
    MAIN,
    SLOPE,
    TASTES,
    draw_effects,
    draw_scores,
    log_likelihoods,
    regressions,
)
from slicewise.optimizer.runs.table import Cell, RunTable
from slicewise.optimizer.values import Strategy

Setting = tuple[str, str]  # an option and its value
# Prior standard deviations of a main effect, a slope and a taste. The data adjust all but that of a problem's tastes.
_PROBLEM_SPREAD = (2.5, 0.2, 1.0)
_OPTION_SPREAD = (0.15, 0.03, 0.06)
_OWN_SPREAD = (0.15, 0.03, 0.06)  # of what a strategy's options do not explain
_SPREAD_WEIGHT = 20.0  # of those priors, in observed effects
_SCALE_WEIGHT = 3.0  # of the prior on one option value's scale; this little lets a few values matter greatly
_EASE_STEP = 1.5
_LEVEL_SPREAD = 3.0
_LEVEL_FALL = 0.1  # from a bin to the next, beyond those that runs have reached
_FEWEST_RUNS = 30  # in a bin whose level is measured
_LEAST_EXPOSURE = 0.05  # of a bin


class Cells(NamedTuple):
    """The cells to learn from, as parallel arrays. They index the run table."""

    rows: Ints
    columns: Ints
    seconds: Floats
    solved: Bools

    @classmethod
    def of(cls, table: RunTable) -> "Cells":
        """A banned strategy counts as failing, so that the search turns away from its options."""
        rows, columns = np.divmod(np.flatnonzero(table.state), len(table.features))
        kept = table.worth_running()[columns]
        rows, columns = rows[kept], columns[kept]
        solved = (table.state[rows, columns] == Cell.SOLVED) & table.trusted()[rows]
        return cls(rows, columns, table.time[rows, columns], solved)


def _grown(array: Floats, rows: int, value: float = 0.0) -> Floats:
    return np.concatenate([array, np.full((rows - len(array), *array.shape[1:]), value)])


class Chain:
    """Samples the posterior for a table with so many `problems`.

    A strategy's vector is the sum of an effect of its own and of one for each option value that differs from
    `reference`. `limit` is the usual limit of a run, and `rank` the number of tastes.
    """

    def __init__(self, reference: Iterable[Setting], problems: int, limit: float, rank: int) -> None:
        self._reference = set(reference)
        self._bins = TimeBins.starting_at(limit / 4)
        self._columns: dict[Setting, int] = {}
        self._settings: list[list[int]] = []  # each strategy's columns
        size = TASTES + rank
        self._priors = np.square([_PROBLEM_SPREAD, _OPTION_SPREAD, _OWN_SPREAD]).repeat([1, 1, rank], axis=1)
        self._variances = self._priors.copy()
        self._levels: Floats = np.zeros(self._bins.count)
        self._problems = np.zeros((problems, size))
        self._effects: Floats = np.zeros((0, size))
        self._scales: Floats = np.zeros(0)
        self._own: Floats = np.zeros((0, size))

    def columns(self, settings: Iterable[Setting]) -> list[int]:
        """Returns the rows of a draw's `effects` for these settings, or -1 for a reference value.

        Settings that are new get their rows in the next `sample`.
        """
        known = self._columns
        return [-1 if setting in self._reference else known.setdefault(setting, len(known)) for setting in settings]

    def columns_of(self, strategy: Strategy) -> list[int]:
        return self.columns(sorted(set(strategy.settings()) - self._reference))

    def vector_of(self, strategy: Strategy, draw: Draw) -> Floats:
        """Returns the vector of a strategy that has no runs."""
        return draw.effects[[c for c in self.columns_of(strategy) if c < len(draw.effects)]].sum(axis=0)

    def _design(self, strategies: Sequence[Strategy]) -> csr_array:
        """Makes room for new strategies and settings, and returns which strategy has which setting."""
        self._settings += map(self.columns_of, strategies[len(self._settings) :])
        self._own = _grown(self._own, len(strategies))
        self._effects = _grown(self._effects, len(self._columns))
        self._scales = _grown(self._scales, len(self._columns), 1)
        starts = np.cumsum([0, *map(len, self._settings)])
        columns = np.concatenate([[], *self._settings]).astype(int)
        return csr_array((np.ones(len(columns)), columns, starts), (len(strategies), len(self._columns)))

    def _guess_eases(self, cells: Cells) -> None:
        """Starts the problems at their solve rates, which saves sweeps."""
        count = len(self._problems)
        rates = (np.bincount(cells.columns, cells.solved, count) + 0.2) / (
            np.bincount(cells.columns, None, count) + 0.6
        )
        self._problems[:, MAIN] = 2 * ndtri(rates) - 1

    def _draw_variances(self, used: Sequence[Bools], rng: np.random.Generator) -> None:
        """`used` marks the problems, option values and strategies that have runs. The rest would slow the chain."""

        def draw(prior: Floats | float, weight: float, squares: Floats, count: int) -> Floats:
            return (weight * prior + squares) / rng.chisquare(weight + count, len(squares))

        scaled = self._effects / np.sqrt(self._scales)[:, None]
        for kind, (vectors, rows) in enumerate(zip((self._problems, scaled, self._own), used, strict=True)):
            self._variances[kind] = draw(
                self._priors[kind], _SPREAD_WEIGHT, (vectors[rows] ** 2).sum(axis=0), rows.sum()
            )
        self._variances[0, TASTES:] = self._priors[0, TASTES:]
        self._scales = draw(1.0, _SCALE_WEIGHT, self._effects**2 @ (1 / self._variances[1]), self._effects.shape[1])

    def sample(self, strategies: Sequence[Strategy], cells: Cells, rng: np.random.Generator) -> Iterator[Draw]:
        """Yields a draw after each sweep, without end. `strategies` are the table's, so they extend the last call's."""
        design = self._design(strategies)
        by_setting = design.tocsc()
        if not self._problems.any():
            self._guess_eases(cells)
        ends = self._bins.position(np.maximum(cells.seconds, 1e-4)).astype(float)
        ends = np.where(~cells.solved & (ends > 1) & (ends % 1 < _LEAST_EXPOSURE), np.floor(ends), ends)
        last = np.ceil(ends).astype(int) - 1
        reached = np.bincount(last, minlength=self._bins.count)[::-1].cumsum()[::-1]
        measured = max(int(np.count_nonzero(reached >= _FEWEST_RUNS)), 1)
        steps = np.arange(self._bins.count)
        lateness = np.minimum(steps, measured - 1) - np.average(steps, weights=reached)
        moments = (lateness[:, None] ** np.arange(3)).cumsum(axis=0)[last]
        has_runs = np.bincount(cells.rows, minlength=len(strategies)) > 0
        used = np.bincount(cells.columns, minlength=len(self._problems)) > 0, design.T @ has_runs > 0, has_runs

        def draw_singly(vectors: Floats, variances: Floats, *regression: Floats) -> None:
            each = np.arange(len(vectors) + 1)
            draw_effects(vectors, np.tile(variances, (len(vectors), 1)), each, each, *regression, rng)

        vectors = design @ self._effects + self._own
        while True:
            rows, columns, levels, problems = cells.rows, cells.columns, self._levels, self._problems
            state = rows, columns, ends, cells.solved, vectors, problems, levels, lateness
            # A Metropolis step. Gibbs steps alone barely move a problem that always fails, or never does.
            shifts = rng.normal(0, _EASE_STEP, len(problems))
            prior = shifts * (problems[:, MAIN] + shifts / 2) / self._variances[0, MAIN]
            problems[:, MAIN] += shifts * (log_likelihoods(*state, shifts) - prior > -rng.exponential(size=len(shifts)))
            sums, noise = draw_scores(*state, rng)
            certainty = reached + _LEVEL_SPREAD**-2
            levels += (noise - levels / _LEVEL_SPREAD**2) / certainty + rng.normal(0, certainty**-0.5)
            levels[measured:] = levels[measured - 1] - _LEVEL_FALL * (steps[measured:] - measured + 1)
            sums -= np.stack([levels, levels * lateness], axis=1).cumsum(axis=0)[last]

            draw_singly(problems, self._variances[0], *regressions(columns, rows, problems, vectors, sums, moments))
            regression = regressions(rows, columns, vectors, problems, sums, moments)
            variances = np.outer(self._scales, self._variances[1])
            members = by_setting.indptr.astype(int), by_setting.indices.astype(int)
            draw_effects(self._effects, variances, *members, *regression, rng)
            draw_singly(self._own, self._variances[2], *regression)
            vectors = design @ self._effects + self._own

            # The levels and the problems' means can stand in for each other, and would drift for a long time.
            means = problems[used[0], :TASTES].mean(axis=0) * (1 - 1 / used[0].sum())
            problems[used[0], :TASTES] -= means
            levels += means[MAIN] + means[SLOPE] * lateness
            self._draw_variances(used, rng)
            yield Draw(self._bins, levels.copy(), lateness, self._effects.copy(), vectors, problems.copy())
