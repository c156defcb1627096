"""Active learning as a user of scikit-learn would script it: each run has the least |mean - threshold| / sd, as in AK-MCS."""

from collections.abc import Callable

import numpy as np
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern

Function = Callable[[np.ndarray], np.ndarray]


def fit(function: Function, x: np.ndarray) -> GaussianProcessRegressor:
    kernel = ConstantKernel() * Matern(np.full(x.shape[1], 0.5), (0.02, 100), nu=2.5)
    return GaussianProcessRegressor(kernel, alpha=1e-8, normalize_y=True).fit(x, function(x))


def learn(
    function: Function, x: np.ndarray, candidates: np.ndarray, budget: int, threshold: Callable[[np.ndarray], float]
) -> GaussianProcessRegressor:
    """Adds candidates to the runs x up to the budget. The threshold may depend on the means at the candidates."""
    while len(x) < budget:
        mean, sd = fit(function, x).predict(candidates, return_std=True)
        best = np.argmin(np.abs(mean - threshold(mean)) / (sd + 1e-300))
        x, candidates = np.vstack([x, candidates[best]]), np.delete(candidates, best, axis=0)
    return fit(function, x)
