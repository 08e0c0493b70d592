"""short.py FUNCTION ORDER CALLS: a script of a few seconds, which repeats one numpy call and keeps the outputs.

The result is one element of the last output.
"""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.linalg  # noqa: F401 (most scripts import it, and a server can start meanwhile)

FUNCTIONS: dict[str, Callable[[Any], Any]] = {
    "eigh": np.linalg.eigh,
    "svd": np.linalg.svd,
    "matmul": lambda matrix: matrix @ matrix,
}
# The index, in each function's output, of the eigenvalues, the singular values, or a row of the product.
PARTS = {"eigh": 0, "svd": 1, "matmul": -1}


def main(function: str, order: int, calls: int) -> None:
    matrix = np.random.default_rng(0).random((order, order))
    outputs = [FUNCTIONS[function](matrix) for _ in range(calls)]
    print("result", outputs[-1][PARTS[function]][0])


if __name__ == "__main__":
    main(sys.argv[1], *map(int, sys.argv[2:]))
