"""Times OpenBLAS's Cholesky factorisation plus inverse: cholesky.py N. Prints the best of 20 as JSON."""

import json
import sys
import time

import numpy as np
from scipy.linalg import lapack

index = np.arange(int(sys.argv[1]))
matrix = np.asfortranarray(1 / (1 + np.abs(index[:, None] - index)) + np.eye(len(index)))
work = matrix.copy(order="F")
times = []
for _ in range(20):
    work[:] = matrix
    start = time.perf_counter()
    lapack.dpotrf(work, lower=True, overwrite_a=True, clean=False)
    lapack.dpotri(work, lower=True, overwrite_c=True)
    times.append(time.perf_counter() - start)
print(json.dumps({"seconds": min(times)}))
