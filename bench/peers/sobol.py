"""Times SciPy's scrambled Sobol' points: sobol.py N D.

Prints one JSON line: the median of seven times, and a digest of the unscrambled points.
"""

import hashlib
import json
import statistics
import sys
import timeit

from scipy.stats import qmc


def main() -> None:
    n, d = int(sys.argv[1]), int(sys.argv[2])
    times = timeit.repeat(lambda: qmc.Sobol(d, rng=1).random(n), number=1, repeat=7)
    plain = qmc.Sobol(d, scramble=False).random(n)
    digest = hashlib.sha256(plain.astype("<f8").tobytes()).hexdigest()
    print(json.dumps({"seconds": statistics.median(times), "digest": digest}))


main()
