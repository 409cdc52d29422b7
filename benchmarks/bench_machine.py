"""What this machine allows: the limits that the other results are held against."""

import numpy as np
from harness import Result, benchmark, timed
from workloads import dense


@benchmark
def machine():
    cells = dense()[0].reshape(-1)
    read = timed("read", lambda: cells @ cells, repeats=30)
    yield Result("One read of `dense()` on all cores (seconds)", read.seconds, None)
    for dtype in ("float64", "float32"):
        matrix = np.ones((2_000, 2_000), dtype)
        other = matrix.copy()
        product = timed(dtype, lambda a=matrix, b=other: a @ b, repeats=10)
        rate = 2 * len(matrix) ** 3 / product.seconds / 1e9
        yield Result(f"A large {dtype} matrix product (GFLOP/s)", rate, None)
