"""Runs one peer on optimisation problems: optimise.py botorch|optuna PROBLEM[,PROBLEM...] FIRST_SEED END_SEED.

It prints one JSON line for each study, with the outputs of every run, which bench/optimise scores.
"""
import json
import sys
import time
import warnings
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import optuna
import torch
from botorch.acquisition import LogExpectedImprovement
from botorch.acquisition.analytic import LogConstrainedExpectedImprovement
from botorch.acquisition.multi_objective.logei import qLogExpectedHypervolumeImprovement
from botorch.fit import fit_gpytorch_mll
from botorch.models import SingleTaskGP
from botorch.optim import optimize_acqf
from botorch.test_functions import Hartmann
from botorch.utils.multi_objective.box_decompositions import (
    FastNondominatedPartitioning,
)
from gpytorch.mlls import ExactMarginalLogLikelihood


class Problem(NamedTuple):
    """A function on the unit cube. It returns the objectives, then constraints that must not exceed 0."""

    function: Callable[[np.ndarray], list[float]]
    inputs: int
    initial: int
    budget: int
    reference: tuple[float, ...] = ()
    constraints: int = 0
    optimum: float = 0

    def shifted(self, seed: int) -> "Problem":
        """Moves the optimum, if its place in every input is given, to the seed's own place in the box."""
        if not self.optimum:
            return self
        share = (seed * self.inputs + 1 + np.arange(self.inputs)) * (1 + 5**0.5) / 2 % 1
        return self._replace(function=lambda u: self.function(u + self.optimum - 0.1 - 0.8 * share))


def branin(u: np.ndarray) -> list[float]:
    a, b = 15 * u[0] - 5, 15 * u[1]
    return [(b - 5.1 * a**2 / (4 * np.pi**2) + 5 * a / np.pi - 6) ** 2 + (10 - 10 / (8 * np.pi)) * np.cos(a) + 10]


def goldstein_price(u: np.ndarray) -> list[float]:
    a, b = 4 * u - 2
    first = 1 + (a + b + 1) ** 2 * (19 - 14 * a + 3 * a * a - 14 * b + 6 * a * b + 3 * b * b)
    return [first * (30 + (2 * a - 3 * b) ** 2 * (18 - 32 * a + 12 * a * a + 48 * b - 36 * a * b + 27 * b * b))]


def rosenbrock(u: np.ndarray) -> list[float]:
    x = 4 * u - 2
    return [np.sum(100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2)]


def ackley(u: np.ndarray) -> list[float]:
    x = 15 * u - 5
    return [20 + np.e - 20 * np.exp(-0.2 * np.sqrt(np.mean(x**2))) - np.exp(np.mean(np.cos(2 * np.pi * x)))]


def hartmann6(u: np.ndarray) -> list[float]:
    return [Hartmann(6).evaluate_true(torch.tensor(u)).item()]


def levy(u: np.ndarray) -> list[float]:
    w = 1 + (15 * u - 6) / 4
    middle = np.sum((w[:-1] - 1) ** 2 * (1 + 10 * np.sin(np.pi * w[:-1] + 1) ** 2))
    return [np.sin(np.pi * w[0]) ** 2 + middle + (w[-1] - 1) ** 2 * (1 + np.sin(2 * np.pi * w[-1]) ** 2)]


def gramacy(u: np.ndarray) -> list[float]:
    a, b = u
    return [a + b, 1.5 - a - 2 * b - 0.5 * np.sin(2 * np.pi * (a * a - 2 * b)), a * a + b * b - 1.5]


def branin_currin(u: np.ndarray) -> list[float]:
    a, damping = u[0], 1 - np.exp(-1 / (2 * max(u[1], 1e-300)))
    return [*branin(u), damping * (2300 * a**3 + 1900 * a * a + 2092 * a + 60) / (100 * a**3 + 500 * a * a + 4 * a + 20)]


def dtlz2(u: np.ndarray) -> list[float]:
    radius, (a, b) = 1 + np.sum((u[2:] - 0.5) ** 2), np.pi / 2 * u[:2]
    return [radius * np.cos(a) * np.cos(b), radius * np.cos(a) * np.sin(b), radius * np.sin(a)]


PROBLEMS = {
    "branin": Problem(branin, 2, 6, 30),
    "goldstein-price": Problem(goldstein_price, 2, 6, 40),
    "rosenbrock4": Problem(rosenbrock, 4, 10, 60),
    "rosenbrock4-shifted": Problem(rosenbrock, 4, 10, 60, optimum=0.75),
    "ackley5": Problem(ackley, 5, 12, 60),
    "hartmann6": Problem(hartmann6, 6, 12, 80),
    "levy16": Problem(levy, 16, 32, 100),
    "levy16-shifted": Problem(levy, 16, 32, 100, optimum=0.4),
    "gramacy": Problem(gramacy, 2, 6, 30, constraints=2),
    "branin-currin": Problem(branin_currin, 2, 6, 40, reference=(18, 6)),
    "dtlz2": Problem(dtlz2, 6, 14, 60, reference=(1.1, 1.1, 1.1)),
}


def botorch_criterion(problem: Problem, model: SingleTaskGP, y: torch.Tensor) -> torch.nn.Module:
    """Returns the criterion for the negated outputs y."""
    if problem.reference:
        reference = -torch.tensor(problem.reference, dtype=torch.float64)
        return qLogExpectedHypervolumeImprovement(model, reference, FastNondominatedPartitioning(reference, y))
    if problem.constraints:
        feasible = (y[:, 1:] >= 0).all(1)
        best = y[feasible, 0].max() if feasible.any() else y[:, 0].min()
        return LogConstrainedExpectedImprovement(model, best, 0, {k + 1: (0, None) for k in range(problem.constraints)})
    return LogExpectedImprovement(model, y.max())


def with_botorch(problem: Problem, seed: int) -> list[list[float]]:
    torch.manual_seed(seed)
    x = torch.quasirandom.SobolEngine(problem.inputs, scramble=True, seed=seed).draw(problem.initial, dtype=torch.float64)
    cube = torch.tensor([[0.0] * problem.inputs, [1.0] * problem.inputs], dtype=torch.float64)
    outputs = [problem.function(u) for u in x.numpy()]
    while len(x) < problem.budget:
        y = -torch.tensor(outputs, dtype=torch.float64)
        model = SingleTaskGP(x, y)
        fit_gpytorch_mll(ExactMarginalLogLikelihood(model.likelihood, model))
        point, _ = optimize_acqf(botorch_criterion(problem, model, y), cube, q=1, num_restarts=10, raw_samples=512)
        x = torch.cat([x, point.detach()])
        outputs.append(problem.function(x[-1].numpy()))
    return outputs


def with_optuna(problem: Problem, seed: int) -> list[list[float]]:
    objectives = max(1, len(problem.reference))
    outputs: list[list[float]] = []

    def run(trial: optuna.Trial) -> list[float]:
        outputs.append(problem.function(np.array([trial.suggest_float(f"x{i}", 0, 1) for i in range(problem.inputs)])))
        return outputs[-1][:objectives]

    constraints = (lambda trial: outputs[trial.number][objectives:]) if problem.constraints else None
    sampler = optuna.samplers.GPSampler(
        seed=seed, n_startup_trials=problem.initial, deterministic_objective=True, constraints_func=constraints
    )
    optuna.create_study(sampler=sampler, directions=["minimize"] * objectives).optimize(run, problem.budget)
    return outputs


def main(peer: str, names: str, first: str, end: str) -> None:
    warnings.simplefilter("ignore")
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    torch.set_num_threads(1)
    solve = {"botorch": with_botorch, "optuna": with_optuna}[peer]
    solve(PROBLEMS["branin"]._replace(budget=7), 0)  # Keeps late imports out of the times.
    for seed in range(int(first), int(end)):
        for name in names.split(","):
            problem, start = PROBLEMS[name].shifted(seed), time.process_time()
            outputs = solve(problem, seed)
            step = (time.process_time() - start) / (problem.budget - problem.initial)
            print(json.dumps({"tool": peer, "problem": name, "seed": seed, "step": step, "outputs": outputs}), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
