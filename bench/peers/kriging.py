"""Times one peer's kriging: kriging.py PEER TRAIN.csv TEST.csv (last column is the output).

Matern 5/2, one length scale per input, maximum likelihood, otherwise the peer's defaults.
Inputs are scaled to the unit cube first, which several peers need. Prints one JSON line;
times leave out start-up and file reading. scikit-learn also gives its log-likelihood.
"""

import json
import sys
import time
import warnings
from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[np.float64]
Predict = Callable[[Array], tuple[Array, Array]]
Fit = Callable[[Array, Array], tuple[Predict, float | None]]

warnings.simplefilter("ignore")


def sklearn() -> Fit:
    from sklearn.gaussian_process import GaussianProcessRegressor
    from sklearn.gaussian_process.kernels import ConstantKernel, Matern

    def fit(x: Array, y: Array) -> tuple[Predict, float | None]:
        kernel = ConstantKernel() * Matern(np.ones(x.shape[1]), nu=2.5)
        model = GaussianProcessRegressor(kernel, alpha=1e-8, normalize_y=True).fit(x, y)
        likelihood = model.log_marginal_likelihood_value_ - len(y) * np.log(y.std())
        return lambda t: model.predict(t, return_std=True), float(likelihood)

    return fit


def openturns() -> Fit:
    import openturns as ot
    import openturns.experimental as otx

    ot.Log.Show(ot.Log.NONE)

    def fit(x: Array, y: Array) -> tuple[Predict, float | None]:
        d = x.shape[1]
        fitter = otx.GaussianProcessFitter(
            x, y[:, None], ot.MaternModel([1.0] * d, 2.5), ot.ConstantBasisFactory(d).build()
        )
        fitter.run()
        regression = otx.GaussianProcessRegression(fitter.getResult())
        regression.run()
        result = regression.getResult()
        covariance = otx.GaussianProcessConditionalCovariance(result)

        def predict(t: Array) -> tuple[Array, Array]:
            variance = np.ravel(covariance.getConditionalMarginalVariance(ot.Sample(t)))
            return np.ravel(result.getMetaModel()(t)), np.sqrt(np.abs(variance))

        return predict, None

    return fit


def smt() -> Fit:
    from smt.surrogate_models import KRG

    def fit(x: Array, y: Array) -> tuple[Predict, float | None]:
        model = KRG(corr="matern52", print_global=False)
        model.set_training_values(x, y)
        model.train()
        return lambda t: (model.predict_values(t).ravel(), np.sqrt(model.predict_variances(t).ravel())), None

    return fit


def botorch() -> Fit:
    import torch
    from botorch.fit import fit_gpytorch_mll
    from botorch.models import SingleTaskGP
    from botorch.models.utils.gpytorch_modules import (
        get_covar_module_with_dim_scaled_prior,
    )
    from gpytorch.mlls import ExactMarginalLogLikelihood

    def fit(x: Array, y: Array) -> tuple[Predict, float | None]:
        kernel = get_covar_module_with_dim_scaled_prior(x.shape[1], use_rbf_kernel=False)
        model = SingleTaskGP(torch.tensor(x), torch.tensor(y)[:, None], covar_module=kernel)
        fit_gpytorch_mll(ExactMarginalLogLikelihood(model.likelihood, model))

        def predict(t: Array) -> tuple[Array, Array]:
            with torch.no_grad():
                posterior = model.posterior(torch.tensor(t))
                return posterior.mean.numpy().ravel(), posterior.variance.sqrt().numpy().ravel()

        return predict, None

    return fit


def main() -> None:
    name, train_path, test_path = sys.argv[1:]
    fit = {f.__name__: f for f in (sklearn, openturns, smt, botorch)}[name]()
    train, test = (np.loadtxt(p, delimiter=",", skiprows=1) for p in (train_path, test_path))
    low, span = train[:, :-1].min(0), np.ptp(train[:, :-1], axis=0)
    x, t = (train[:, :-1] - low) / span, (test[:, :-1] - low) / span

    start = time.perf_counter()
    predict, likelihood = fit(x, train[:, -1])
    fitted = time.perf_counter()
    blocks = [predict(t[i : i + 1000]) for i in range(0, len(t), 1000)]
    done = time.perf_counter()

    mean, sd = (np.concatenate(part) for part in zip(*blocks, strict=True))
    error = mean - test[:, -1]
    print(json.dumps({
        "peer": name, "n": len(x), "d": x.shape[1], "predicted": len(t), "loglik": likelihood,
        "fit_s": round(fitted - start, 4), "predict_s": round(done - fitted, 4),
        "nrmse": float(f"{np.sqrt(np.mean(error**2)) / test[:, -1].std():.4g}"),
        "cover95": round(float(np.mean(np.abs(error) <= 1.96 * sd)), 3),
    }))


if __name__ == "__main__":
    main()
