"""Times numpy's solve, cholesky and eigh, and prints JSON. It knows nothing of blasmux."""

import ctypes
import glob
import json
import os
import statistics
import time

import numpy as np

SIZES = (8, 64, 256, 512, 1024, 2048, 6144)
# The symbols that numpy itself calls: a preload's if there is one, else the wheel's.
WHEEL = ctypes.CDLL(glob.glob(os.path.dirname(np.__file__) + "/../numpy.libs/libscipy_openblas64_*")[0])


def seconds(function, prepare=tuple):
    """The median of three batches of at least 30 ms, or one call if that is long."""
    times = []
    while len(times) < 3 and sum(times) < 1.2:
        calls, spent = 0, 0
        while spent < 0.03:
            arguments = prepare()
            start = time.perf_counter()
            function(*arguments)
            spent += time.perf_counter() - start
            calls += 1
        times.append(spent / calls)
    return statistics.median(times)


def routine(name):
    return getattr(ctypes.CDLL(None), f"scipy_{name}_64_", None) or getattr(WHEEL, f"scipy_{name}_64_")


def inside(a, b):
    """The LAPACK calls alone, without numpy's copies."""
    n, one, info = (ctypes.byref(ctypes.c_int64(value)) for value in (len(a), 1, 0))
    pivots = np.zeros(len(a), np.int64)
    values, work, indexes = np.zeros(len(a)), np.ones(1 + 6 * len(a) + 2 * a.size), np.zeros(3 + 5 * len(a), np.int64)
    spaces = [part for space in (work, indexes) for part in (space.ctypes, ctypes.byref(ctypes.c_int64(space.size)))]
    return {
        "dgesv": seconds(lambda x, y: routine("dgesv")(n, one, x.ctypes, n, pivots.ctypes, y.ctypes, n, info), lambda: (a.copy(), b.copy())),
        "dpotrf": seconds(lambda x: routine("dpotrf")(b"L", n, x.ctypes, n, info, 1), lambda: (a.copy(),)),
        "dsyevd": seconds(lambda x: routine("dsyevd")(b"V", b"L", n, x.ctypes, n, values.ctypes, *spaces, info, 1, 1), lambda: (a.copy(),)),
    }


results = {}
for size in SIZES:
    matrix = np.random.default_rng(1).random((size, size)) - 0.5
    matrix = matrix + matrix.T + 4 * size**0.5 * np.eye(size)
    vector = matrix[0].copy()
    assert abs(np.linalg.solve(matrix, vector)[0] - 1) < 1e-9
    results[f"`solve`, n = {size}"] = seconds(lambda: np.linalg.solve(matrix, vector))
    results[f"`cholesky`, n = {size}"] = seconds(lambda: np.linalg.cholesky(matrix))
    results[f"`eigh`, n = {size}"] = seconds(lambda: np.linalg.eigh(matrix))
results |= {f"{name} alone, n = {SIZES[-1]}": value for name, value in inside(matrix, vector).items()}
print(json.dumps(results))
