"""Prints scikit-learn's predictions under fixed parameters, for kriging/testdata/peers.jsonl."""

import json

import numpy as np
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern

points = np.outer(np.arange(1, 35), np.sqrt([2, 3, 5])) % 1
x = points[:30]
y = 3 + np.sin(5 * x[:, 0]) * (1 + x[:, 2]) + x[:, 1] ** 2
for name, nu in {"matern12": 0.5, "matern32": 1.5, "matern52": 2.5, "gaussian": np.inf}.items():
    kernel = ConstantKernel(1.7) * Matern([0.3, 0.5, 0.2], nu=nu)
    model = GaussianProcessRegressor(kernel, alpha=0, optimizer=None).fit(x, y - 2)
    mean, sd = model.predict(points[30:], return_std=True)
    print(json.dumps({"peer": "scikit-learn", "kernel": name, "trend": "known", "mean": list(mean + 2), "variance": list(sd**2)}))
