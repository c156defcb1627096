"""Times the peers' optimised Latin hypercubes: maximin.py PEER[,PEER...] N D.

Prints a JSON line for each, with its CPU seconds. `sep2` is the smallest squared distance between
two points once each column is replaced by its ranks, the scale of the published records.
"""

import json
import sys
import time
from collections.abc import Callable

import numpy as np
import openturns as ot
from scipy.spatial.distance import pdist
from smt.sampling_methods import LHS


def openturns(n: int, d: int, steps: int = 2000) -> np.ndarray:
    ot.RandomGenerator.SetSeed(1)
    lhs = ot.LHSExperiment(ot.JointDistribution([ot.Uniform(0, 1)] * d), n, True, False)
    profile = ot.GeometricProfile(10.0, 0.95 ** (2000 / steps), steps)
    return np.array(ot.SimulatedAnnealingLHS(lhs, ot.SpaceFillingPhiP(50), profile).generate())


def openturns_long(n: int, d: int) -> np.ndarray:
    return openturns(n, d, steps=200_000)


def smt(n: int, d: int) -> np.ndarray:
    return LHS(xlimits=np.array([[0.0, 1.0]] * d), criterion="ese", seed=1)(n)


def main() -> None:
    peers: dict[str, Callable[[int, int], np.ndarray]] = {"openturns": openturns, "openturns_long": openturns_long, "smt": smt}
    n, d = int(sys.argv[2]), int(sys.argv[3])
    for name in sys.argv[1].split(","):
        start = time.process_time()
        design = peers[name](n, d)
        seconds = time.process_time() - start
        sep2 = int(pdist(design.argsort(0).argsort(0), "sqeuclidean").min())
        print(json.dumps({"peer": name, "seconds": seconds, "sep2": sep2}))


if __name__ == "__main__":
    main()
