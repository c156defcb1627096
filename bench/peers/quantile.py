"""Baselines for a tail measure under a budget of runs.

    quantile.py FUNCTION LEVEL INITIAL BUDGET SEEDS quantile|superquantile METHOD...

No installable peer has a sequential design for quantiles, so the methods are what its users would script:
  sample   the empirical measure of a Latin hypercube of the whole budget
  oneshot  scikit-learn kriging on that design, then the measure of its mean
  active   the same model, adding the run with the smallest |mean - quantile| / sd (as in AK-MCS)
Errors are in percent of the output's 5%-95% range. A model's measure is compared with the function's
on the same 2^17 Sobol points, so the baselines are charged no sampling error, which flatters them.
A FUNCTION that ends in -gauss has normal inputs with mean 0.5, variances 0.1 and covariances 0.05.
"""

import json
import sys
import time
import warnings

import numpy as np
from active import fit, learn
from functions import FUNCTIONS
from scipy.stats import norm, qmc


def ackley(x: np.ndarray) -> np.ndarray:
    return 20 + np.e - 20 * np.exp(-0.2 * np.sqrt((x**2).mean(1))) - np.exp(np.cos(2 * np.pi * x).mean(1))


warnings.simplefilter("ignore")
name, level = sys.argv[1], float(sys.argv[2])
initial, budget, seeds = (int(arg) for arg in sys.argv[3:6])
function, d = {**FUNCTIONS, "ackley4": (ackley, 4), "ackley6": (ackley, 6)}[name.removesuffix("-gauss")]


def inputs(unit: np.ndarray) -> np.ndarray:
    if not name.endswith("-gauss"):
        return unit
    return 0.5 + norm.ppf(unit) @ np.linalg.cholesky(0.05 * (np.eye(d) + 1)).T


def measure(y: np.ndarray) -> float:
    quantile = float(np.quantile(y, level, method="inverted_cdf"))
    if sys.argv[6] == "quantile":
        return quantile
    return quantile + float(np.maximum(y - quantile, 0).mean()) / (1 - level)


population = inputs(qmc.Sobol(d, rng=0).random_base2(17))
low, high = np.quantile(function(population), [0.05, 0.95])
truth = measure(function(population))


def latin(n: int, seed: int) -> np.ndarray:
    return inputs(qmc.LatinHypercube(d, optimization="random-cd", rng=seed).random(n))


def sample(seed: int) -> float:
    return measure(function(latin(budget, seed)))


def oneshot(seed: int) -> float:
    return measure(fit(function, latin(budget, seed)).predict(population))


def active(seed: int) -> float:
    x, candidates = latin(initial, seed), inputs(qmc.Sobol(d, rng=seed + 1).random_base2(14))
    return measure(learn(function, x, candidates, budget, lambda mean: np.quantile(mean, level)).predict(population))


for method in sys.argv[7:]:
    estimate = {"sample": sample, "oneshot": oneshot, "active": active}[method]
    start = time.perf_counter()
    errors = [100 * abs(estimate(seed) - truth) / (high - low) for seed in range(seeds)]
    seconds = (time.perf_counter() - start) / seeds
    result = {"peer": method, "median_error_pct": np.median(errors), "worst_error_pct": max(errors), "seconds_per_study": seconds}
    print(json.dumps(result), flush=True)
