"""Times one peer for bench/speed, in the folder of its inputs: speed.py FEATURE PEER SIZE.

Prints the least seconds of the repeats that begin within half a second, and a figure that judges the result.
Start-up and imports are left out. Each peer imports only what it needs, since they live in separate environments.
"""

import json
import os
import sys
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

Array: TypeAlias = np.ndarray
# The call to time, and what judges its answer.
Job: TypeAlias = tuple[Callable[[], Any], Callable[[Any], float] | None]
FEATURE, PEER, N = sys.argv[1], sys.argv[2], int(sys.argv[3])


def read(name: str) -> tuple[Array, Array]:
    table = np.loadtxt(name, delimiter=",", skiprows=1)
    return table[:, :-1], table[:, -1]


def rmse(estimates: Array, truth: Array) -> float:
    return float(np.sqrt(np.mean((estimates - truth) ** 2)))


def function(index: int) -> Callable[[Array], Array]:
    f = {key: np.array(value) for key, value in json.loads(Path("functions.json").read_text())[index].items()}
    return lambda x: ((x - f["centre"]) ** 2).sum(-1) + np.sin(x @ f["waves"].T + f["phases"]).sum(-1)


def sampled() -> Job:
    from scipy.stats import qmc

    method = FEATURE.split()[1]
    if method == "under":
        from scipy import stats

        laws = [stats.norm(), stats.weibull_min(1.7), stats.gamma(2.5), stats.beta(2, 3.5), stats.t(4.5)]
        return lambda: [law.ppf(u) for law, u in zip(laws, qmc.Sobol(5, rng=1).random(N).T, strict=True)], None
    if PEER == "Polars":
        import polars as pl

        return lambda: pl.DataFrame(qmc.Sobol(10, rng=1).random(N)).write_csv(os.devnull), None
    if PEER == "SciPy":
        engines = {"lhs": qmc.LatinHypercube, "sobol": qmc.Sobol, "halton": qmc.Halton}
        if method == "random":
            return lambda: np.random.default_rng(1).random((N, 10)), None
        return lambda: engines[method](10, rng=1).random(N), None
    import openturns as ot

    cube = ot.JointDistribution([ot.Uniform(0, 1)] * 10)
    return {
        "random": lambda: cube.getSample(N),
        "lhs": lambda: ot.LHSExperiment(cube, N).generate(),
        "sobol": lambda: ot.SobolSequence(10).generate(N),
        "halton": lambda: ot.HaltonSequence(10).generate(N),
    }[method], None


def searched() -> Job:
    import maximin
    from scipy.spatial.distance import pdist

    search = {"OpenTURNS": maximin.openturns, "SMT": maximin.smt}[PEER]
    return lambda: search(N, 7), lambda design: pdist(design).min()  # type: ignore[operator]


def cholesky() -> Job:
    from scipy.linalg import lapack

    index = np.arange(N)
    matrix = np.asfortranarray(1 / (1 + np.abs(index[:, None] - index)) + np.eye(N))
    work = matrix.copy(order="F")

    def invert() -> None:
        work[:] = matrix
        lapack.dpotrf(work, lower=True, overwrite_a=True, clean=False)
        lapack.dpotri(work, lower=True, overwrite_c=True)

    return invert, None


def model() -> Job:
    import kriging

    fit = {"scikit-learn": kriging.sklearn, "OpenTURNS": kriging.openturns, "SMT": kriging.smt, "BoTorch": kriging.botorch}[PEER]()
    runs, (at, truth) = read("runs.csv"), read("test.csv")
    if FEATURE != "predict":
        fit(runs[0][:10, :2], runs[1][:10])  # Keeps late imports out of the time.
        return lambda: fit(*runs)[0], lambda predict: rmse(predict(at)[0], truth)
    predict = fit(*runs)[0]
    return lambda: np.concatenate([predict(at[i : i + 1000])[0] for i in range(0, N, 1000)]), lambda mean: rmse(mean, truth)


def openturns_model(x: Array, y: Array) -> Any:
    import openturns as ot
    import openturns.experimental as otx

    ot.Log.Show(ot.Log.NONE)
    d = x.shape[1]
    fitter = otx.GaussianProcessFitter(x, y[:, None], ot.MaternModel([1.0] * d, 2.5), ot.ConstantBasisFactory(d).build())
    fitter.setOptimizeParameters(len(y) <= 200)  # A long fit would use up the time, and does not alter that of predicting.
    fitter.run()
    regression = otx.GaussianProcessRegression(fitter.getResult())
    regression.run()
    return regression.getResult()


def sensitivity() -> Job:
    """Saltelli's estimator on 10,000 points of the model's mean. Its intervals leave out the model's error."""
    import openturns as ot

    mean, cube = openturns_model(*read("runs.csv")).getMetaModel(), ot.JointDistribution([ot.Uniform(0, 1)] * 6)
    return lambda: ot.SaltelliSensitivityAlgorithm(cube, 10_000, mean).getTotalOrderIndicesInterval(), None


def risk() -> Job:
    """The 99% quantile and superquantile, with no intervals."""
    import polars as pl

    values = np.random.default_rng(1).exponential(size=N if FEATURE == "risk in memory" else 0) ** 1.3
    load = {
        "risk in memory": lambda: values,
        "risk from .npy": lambda: np.load("y.npy"),
        "risk from CSV": lambda: pl.read_csv("y.csv")["y"].to_numpy(),
        "risk from a wide CSV": lambda: pl.read_csv("wide.csv", columns=["y"])["y"].to_numpy(),
        "risk from gzip": lambda: pl.read_csv("y.csv.gz")["y"].to_numpy(),
        "risk from Parquet": lambda: pl.read_parquet("y.parquet")["y"].to_numpy(),
        "risk from .xlsx": lambda: pl.read_excel("y.xlsx")["y"].to_numpy(),
    }[FEATURE]

    def tail() -> tuple[float, float]:
        k = int(np.ceil(0.99 * N)) - 1
        part = np.partition(load(), k)
        return part[k], part[k + 1 :].mean()

    return tail, None


def conditional() -> Job:
    """One fit of gradient boosting, at one level and with no intervals."""
    from sklearn.ensemble import HistGradientBoostingRegressor

    runs, (at, truth) = read("runs.csv"), read("test.csv")
    boosting = HistGradientBoostingRegressor(loss="quantile", quantile=0.95, max_leaf_nodes=8, max_iter=300, random_state=1)
    return lambda: boosting.fit(*runs).predict(at), lambda quantiles: rmse(quantiles, truth)


def tail_goal() -> Job:
    from active import learn
    from scipy.stats import qmc

    f, population = function(0), qmc.Sobol(4, rng=0).random_base2(17)
    quantile = FEATURE == "quantile goal"

    def measure(y: Array) -> float:
        return float(np.quantile(y, 0.99) if quantile else np.mean(y > 2))

    def study() -> float:
        x = qmc.LatinHypercube(4, rng=1).random(min(N // 3, 40))
        learnt = learn(f, x, qmc.Sobol(4, rng=2).random_base2(14), N, measure if quantile else lambda _: 2)
        return measure(learnt.predict(population))

    return study, lambda estimate: abs(estimate - measure(f(population)))


def optimiser() -> Job:
    y, z, initial = function(0), function(1), 10
    if PEER == "OpenTURNS":
        import openturns as ot
        from scipy.stats import qmc

        def ego() -> float:
            x = qmc.LatinHypercube(4, rng=1).random(initial)
            problem = ot.OptimizationProblem(ot.PythonFunction(4, 1, lambda u: [y(np.array(u))]))
            problem.setBounds(ot.Interval(4))
            search = ot.experimental.EfficientGlobalOptimization(problem, openturns_model(x, y(x)))
            search.setMaximumCallsNumber(N - initial)
            search.run()
            return search.getResult().getOptimalValue()[0]

        openturns_model(np.eye(4), np.arange(4.0))  # Keeps late imports out of the time.
        return ego, float
    import optimise
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    problem = {
        "minimize goal": optimise.Problem(lambda u: [float(y(u))], 4, initial, N),
        "constrained maximize goal": optimise.Problem(lambda u: [-float(y(u)), float(z(u)) - 1], 4, initial, N, constraints=1),
        "pareto goal": optimise.Problem(lambda u: [float(y(u)), float(z(u))], 4, initial, N, reference=(6, 6)),
    }[FEATURE]
    solve = {"BoTorch": optimise.with_botorch, "Optuna": optimise.with_optuna}[PEER]
    solve(problem._replace(budget=initial + 1), 0)  # Keeps late imports out of the time.
    return lambda: solve(problem, 1), lambda outputs: min(outputs)[0]


def main() -> None:
    warnings.simplefilter("ignore")
    by_prefix = {
        "design maximin": searched, "design": sampled, "Cholesky": cholesky, "fit": model, "predict": model,
        "sensitivity": sensitivity, "risk": risk, "conditional": conditional,
        "quantile": tail_goal, "probability": tail_goal, "": optimiser,
    }
    call, judge = next(job for prefix, job in by_prefix.items() if FEATURE.startswith(prefix))()
    times: list[float] = []
    while len(times) < 20 and sum(times) < 0.5:
        answer, start = None, time.perf_counter()
        answer = call()
        times.append(time.perf_counter() - start)
    print(json.dumps({"seconds": min(times), "result": float(judge(answer)) if judge else None}))


main()
