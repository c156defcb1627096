"""Baselines for a conditional quantile.

conditional.py truth LEVEL RUNS.csv POINTS.csv
    The last column of RUNS.csv is the output, and that of POINTS.csv the true quantile. Prints each
    method's least RMSE over a small grid of sizes. The truth picks the size, which flatters it.
conditional.py folds LEVEL RUNS.csv
    The last column is each run's fold, and the one before it the output. Prints the least
    cross-validated pinball loss over a grid, which flatters it too.
"""

import json
import sys
from collections.abc import Callable
from functools import partial
from typing import TypeAlias

import numpy as np
from scipy.spatial import KDTree
from sklearn.ensemble import HistGradientBoostingRegressor

Array: TypeAlias = np.ndarray
Method: TypeAlias = Callable[[Array, Array, Array], Array]
MODE, LEVEL = sys.argv[1], float(sys.argv[2])


def neighbours(x: Array, y: Array, at: Array, k: int) -> Array:
    scale = x.std(axis=0)
    nearest = KDTree(x / scale).query(at / scale, min(k, len(y)))[1]
    return np.quantile(y[nearest], LEVEL, axis=1, method="inverted_cdf")


def boosting(x: Array, y: Array, at: Array, leaves: int, trees: int = 300, least: int = 20) -> Array:
    model = HistGradientBoostingRegressor(
        loss="quantile", quantile=LEVEL, max_leaf_nodes=leaves, max_iter=trees, min_samples_leaf=least, random_state=1
    )
    return model.fit(x, y).predict(at)


def read(argument: int) -> tuple[Array, Array]:
    table = np.loadtxt(sys.argv[argument], delimiter=",", skiprows=1, ndmin=2)
    return table[:, :-1], table[:, -1]


def rmse(method: Method) -> float:
    at, truth = read(4)
    return float(np.sqrt(np.mean((method(*read(3), at) - truth) ** 2)))


def pinball(method: Method) -> float:
    runs, folds = read(3)
    x, y = runs[:, :-1], runs[:, -1]
    miss = np.concatenate([y[folds == k] - method(x[folds != k], y[folds != k], x[folds == k]) for k in np.unique(folds)])
    return float(np.mean(np.maximum(LEVEL * miss, (LEVEL - 1) * miss)))


GRIDS: dict[str, list[Method]] = {
    "neighbours": [partial(neighbours, k=k) for k in (10, 20, 40, 80, 160, 320)],
    "boosting": [partial(boosting, leaves=leaves) for leaves in (4, 8, 31)],
}
if MODE == "folds":
    GRIDS["boosting"] = [partial(boosting, leaves=4, trees=trees, least=least) for trees in (100, 300) for least in (5, 20)]

for name, grid in GRIDS.items():
    print(json.dumps({"peer": name, "error": min(map(pinball if MODE == "folds" else rmse, grid))}))
