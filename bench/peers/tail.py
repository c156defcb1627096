"""Times the 99% quantile and superquantile with the fastest general tools: tail.py ROWS STEM.

Writes lognormal values to STEM.csv, STEM.npy and STEM.parquet, then prints JSON lines.
No peer here gives an interval; times leave out start-up.
"""

import json
import sys
import time
from collections.abc import Callable

import numpy as np
import polars as pl

LEVEL = 0.99


def tail(y: np.ndarray) -> tuple[float, float]:
    k = int(np.ceil(len(y) * LEVEL)) - 1
    part = np.partition(y, k)
    return part[k], part[k + 1 :].mean()


def best_of_ten(name: str, job: Callable[[], object]) -> None:
    times = []
    for _ in range(10):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    print(json.dumps({"peer": name, "seconds": min(times)}))


rows, stem = int(sys.argv[1]), sys.argv[2]
values = np.random.default_rng(1).lognormal(size=rows)
np.save(f"{stem}.npy", values)
pl.DataFrame({"y": values}).write_csv(f"{stem}.csv")
pl.DataFrame({"y": values}).write_parquet(f"{stem}.parquet")

best_of_ten("NumPy in memory", lambda: tail(values))
best_of_ten("NumPy from .npy", lambda: tail(np.load(f"{stem}.npy")))
best_of_ten("Polars and NumPy from .csv", lambda: tail(pl.read_csv(f"{stem}.csv")["y"].to_numpy()))
best_of_ten("Polars and NumPy from .parquet", lambda: tail(pl.read_parquet(f"{stem}.parquet")["y"].to_numpy()))
best_of_ten("one pass over memory, one core", values.max)
