"""Times LAPACK's drivers as numpy, scipy and scikit-learn call them, and prints a line of JSON for each.

    driver_times.py [--cupy] [--order N] [--calls N] [NAME...]

It knows nothing of blasmux. The orders are not powers of two, at which numpy's own transposes dominate.
"""

import argparse
import json
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import scipy.linalg
from sklearn.decomposition import PCA

Array = Any
# A call that takes this long is made once.
LONG_SECONDS = 1.5
GENERATOR = np.random.default_rng(1)


class Row(NamedTuple):
    make: Callable[[int], tuple[Array, ...]]
    run: Callable[..., Any]
    error: Callable[..., float]  # takes the result and the arguments; a few rounding errors if all is right
    port: Callable[..., Any] | None = None  # takes CuPy and the arguments on the device


def square(n: int) -> tuple[Array]:
    return (GENERATOR.random((n, n)) - 0.5,)


def symmetric(n: int) -> tuple[Array]:
    (a,) = square(n)
    return (a + a.T,)


def definite(n: int) -> tuple[Array]:
    return (symmetric(n)[0] + 4 * n**0.5 * np.eye(n),)


def pair(n: int) -> tuple[Array, Array]:
    return *symmetric(n), *definite(n)


def tall(n: int) -> tuple[Array]:
    return (GENERATOR.random((4 * n, n // 2)) - 0.5,)


def misfit(got: Array, wanted: Array) -> float:
    return float(np.abs(got - wanted).max() / np.abs(wanted).max())


def times(a: Array, x: Array) -> Array:
    """Without BLAS, whose threads would go on spinning into the next timed call."""
    return np.einsum("ij,j->i", a, x)


def variance_error(pca: Any, a: Array) -> float:
    return misfit(times(a, pca.components_[0]).var(ddof=1), pca.explained_variance_[0])


def eigen_error(wv: Any, a: Array) -> float:
    return misfit(times(a, wv[1][:, 0]), wv[0][0] * wv[1][:, 0])


ROWS = {
    "numpy.linalg.solve": Row(
        lambda n: (*definite(n), GENERATOR.random(n)),
        lambda a, b: [np.linalg.solve(a, b)],
        lambda x, a, b: misfit(times(a, x[0]), b),
        lambda cupy, a, b: [cupy.linalg.solve(a, b)],
    ),
    "numpy.linalg.inv": Row(
        definite,
        lambda a: [np.linalg.inv(a)],
        lambda inverse, a: misfit(times(a, times(inverse[0], a[0])), a[0]),
        lambda cupy, a: [cupy.linalg.inv(a)],
    ),
    "numpy.linalg.cholesky": Row(
        definite,
        lambda a: [np.linalg.cholesky(a)],
        lambda lower, a: misfit(times(lower[0], lower[0][-1]), a[-1]),
        lambda cupy, a: [cupy.linalg.cholesky(a)],
    ),
    "numpy.linalg.eigh": Row(symmetric, np.linalg.eigh, eigen_error, lambda cupy, a: cupy.linalg.eigh(a)),
    "numpy.linalg.svd": Row(
        square,
        np.linalg.svd,
        lambda usv, a: misfit(times(a, usv[2][0]), usv[1][0] * usv[0][:, 0]),
        lambda cupy, a: cupy.linalg.svd(a),
    ),
    "scipy.linalg.eigh(A)": Row(symmetric, scipy.linalg.eigh, eigen_error, lambda cupy, a: cupy.linalg.eigh(a)),
    "scipy.linalg.eigh(A, B)": Row(
        pair, scipy.linalg.eigh, lambda wv, a, b: misfit(times(a, wv[1][:, 0]), wv[0][0] * times(b, wv[1][:, 0]))
    ),
    "numpy.linalg.qr": Row(
        square,
        np.linalg.qr,
        lambda qr, a: misfit(times(qr[0], qr[1][:, -1]), a[:, -1]),
        lambda cupy, a: cupy.linalg.qr(a),
    ),
    "numpy.linalg.lstsq": Row(
        lambda n: (*tall(n), GENERATOR.random(4 * n)),
        lambda a, b: np.linalg.lstsq(a, b, rcond=None),
        lambda fit, a, b: misfit(times(a.T, times(a, fit[0])), times(a.T, b)),
        lambda cupy, a, b: cupy.linalg.lstsq(a, b, rcond=None),
    ),
    "numpy.linalg.eig": Row(lambda n: square(n // 2), np.linalg.eig, eigen_error, lambda cupy, a: cupy.linalg.eig(a)),
    "sklearn PCA": Row(tall, lambda a: PCA(svd_solver="full").fit(a), variance_error),
}


def ported(port: Callable[..., Any]) -> Callable[..., Any]:
    """The same job in CuPy, from host memory and back to it."""
    import cupy

    return lambda *arguments: [cupy.asnumpy(part) for part in port(cupy, *map(cupy.asarray, arguments))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cupy", action="store_true")
    parser.add_argument("--order", type=int, default=4000)
    parser.add_argument("--calls", type=int, default=3)
    parser.add_argument("names", nargs="*")
    options = parser.parse_args()
    for name in options.names or ROWS:
        row = ROWS[name]
        if options.cupy and not row.port:
            continue
        run = ported(row.port) if options.cupy and row.port else row.run
        arguments = row.make(options.order)
        seconds: list[float] = []
        while len(seconds) < options.calls and (len(seconds) < 2 * options.cupy or sum(seconds) < 2 * LONG_SECONDS):
            start = time.perf_counter()
            result = run(*arguments)
            seconds.append(time.perf_counter() - start)
            assert row.error(result, *arguments) < 1e-9, name
        print(json.dumps({"name": name, "seconds": seconds}), flush=True)


if __name__ == "__main__":
    main()
