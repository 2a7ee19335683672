"""A sparse Gaussian process on the logarithm of the hazard."""

import numpy as np
from scipy.linalg import cho_solve, cholesky, solve_triangular
from sklearn.kernel_approximation import Nystroem

from slicewise.optimizer.arrays import Floats, Ints
from slicewise.optimizer.model.base import Inputs, Observed, RuntimeModel

_MOST_RUNS = 20_000  # a larger table is sampled
_INDUCING_POINTS = 96
_NEWTON_STEPS = 12
_POSTERIOR_DRAWS = 16
_CELLS_PER_CHUNK = 20_000  # bounds the memory of a prediction
_PRIOR_SPREAD = 2.0  # the standard deviation of each weight
_LARGEST_LOG_HAZARD = 3.0


class GaussianProcess(RuntimeModel):
    """Models log hazard(cell, bin) = log pooled hazard(bin) + f(cell) + g(cell) * tilt(bin), with latent f and g.

    The kernel is linear in the summaries plus a radial one on all inputs, approximated through inducing points.
    Timeouts are censored, as in the forests. The posterior is Laplace's approximation, found by Newton's method.
    """

    def _scaled(self, inputs: Inputs, cells: Ints) -> Floats:
        parts = inputs.summaries[cells], inputs.features[inputs.problem[cells]], inputs.options[inputs.strategy[cells]]
        return (np.hstack(parts) - self._mean) * self._scale

    def _basis(self, inputs: Inputs, cells: Ints) -> Floats:
        scaled = self._scaled(inputs, cells)
        linear = scaled[:, : inputs.summaries.shape[1]]
        return np.hstack([np.ones((len(cells), 1), np.float32), linear, self._kernel.transform(scaled)])

    def _hazards(self, basis: Floats, weights: Floats) -> Floats:
        logs = np.log(self.summaries.hazard) + basis @ weights.reshape(2, -1).T @ self._shapes
        return np.exp(np.minimum(logs, _LARGEST_LOG_HAZARD), dtype=np.float32)

    def _fit(self, inputs: Inputs, observed: Observed, rng: np.random.Generator) -> None:
        cells = rng.permutation(len(observed.solved))[:_MOST_RUNS]
        # Summaries, features and options are each scaled by their number of columns, so that no kind dominates.
        kinds = inputs.summaries, inputs.features, inputs.options
        self._mean = np.concatenate([kind.mean(axis=0) for kind in kinds])
        spreads = inputs.summaries.std(axis=0), inputs.features.std(axis=0), np.maximum(inputs.options.std(axis=0), 0.3)
        self._scale = np.concatenate([1 / (spread + 1e-3) / np.sqrt(len(spread)) for spread in spreads])
        self._scale[inputs.summaries.shape[1] :] /= 2
        self._kernel = Nystroem(
            gamma=0.5, n_components=min(_INDUCING_POINTS, len(cells)), random_state=int(rng.integers(2**31))
        ).fit(self._scaled(inputs, cells))
        basis = self._basis(inputs, cells)
        exposure = observed.exposure[cells]
        last_bin = self.bins.index(observed.seconds[cells])
        events = np.eye(self.bins.count)[last_bin] * observed.solved[cells, None]
        # The tilt is the share of all exposure up to a bin. It levels off where runs end, so it is not extrapolated.
        reach = np.cumsum(exposure.sum(axis=0)) / max(exposure.sum(), 1e-6)
        self._shapes = np.stack([np.ones(self.bins.count), reach - 0.5])

        def loss(weights: Floats) -> float:
            hazards = self._hazards(basis, weights)
            fit = (hazards * exposure - events * np.log(hazards + 1e-30)).sum()
            return float(fit + weights @ weights / (2 * _PRIOR_SPREAD**2))

        weights = np.zeros(2 * basis.shape[1])
        for _ in range(_NEWTON_STEPS):
            expected = self._hazards(basis, weights) * exposure
            gradient = (self._shapes @ (expected - events).T @ basis).ravel() + weights / _PRIOR_SPREAD**2
            blocks = [[(basis.T * (expected @ (a * b))) @ basis for a in self._shapes] for b in self._shapes]
            root = cholesky(np.block(blocks) + np.eye(len(weights)) / _PRIOR_SPREAD**2, lower=True)
            step = cho_solve((root, True), gradient)
            if step @ gradient < 0.5:
                break
            weights = min((weights - size * step for size in (1, 0.3, 0.05)), key=loss)
        self._weights = weights
        self._draws = weights + solve_triangular(root.T, rng.normal(size=(len(weights), _POSTERIOR_DRAWS))).T

    def _survival(self, inputs: Inputs) -> Floats:
        chunks = np.array_split(np.arange(len(inputs.problem)), len(inputs.problem) // _CELLS_PER_CHUNK + 1)
        hazards = np.concatenate([self._hazards(self._basis(inputs, cells), self._weights) for cells in chunks])
        return np.exp(-hazards.cumsum(axis=1))

    def _chances(self, inputs: Inputs, seconds: float) -> Floats:
        basis = self._basis(inputs, np.arange(len(inputs.problem)))
        exposure = self.bins.exposure(np.array(seconds))
        return 1 - np.exp(-np.column_stack([self._hazards(basis, draw) @ exposure for draw in self._draws]))
