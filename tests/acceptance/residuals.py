"""numpy's and scipy's products, solves and eigenproblems, checked without BLAS."""

import numpy as np
import scipy.linalg as sl

N = 120
generator = np.random.default_rng(1)


def times(a, b):
    return np.einsum("ij,jk->ik", a, b)


for dtype in (np.float32, np.float64, np.complex64, np.complex128):

    def expect(got, wanted):
        assert np.abs(got - wanted).max() <= 20 * N * np.finfo(dtype).eps * np.abs(wanted).max(), dtype

    a, b = generator.normal(size=(2, N, N)) + 1j * generator.normal(size=(2, N, N))
    a, b = (x.astype(dtype) if np.dtype(dtype).kind == "c" else x.real.astype(dtype) for x in (a, b))
    a += N * np.eye(N, dtype=dtype)[::-1]
    h = times(a, a.conj().T)
    expect(a @ b, times(a, b))
    expect(a @ a.T, times(a, a.T))
    expect(times(a, np.linalg.solve(a, b)), b)
    expect(times(a, np.linalg.inv(a)), np.eye(N))
    expect(times(a, sl.lu_solve(sl.lu_factor(a), b)), b)
    expect(times(a, sl.get_lapack_funcs("gesv", (a,))(a, b)[2]), b)
    expect(times(h, sl.cho_solve(sl.cho_factor(h), b)), b)
    expect(times(h, sl.get_lapack_funcs("posv", (h,))(h, b)[1]), b)
    factor = np.linalg.cholesky(h)
    expect(times(factor, factor.conj().T), h)
    expect(times(factor, sl.get_blas_funcs("trsm", (a,))(1, factor, b, lower=True)), b)
    for values, vectors in (np.linalg.eigh(h), sl.eigh(h, driver="evd")):
        expect(times(h, vectors), vectors * values)
    for routine in (np.linalg.inv, np.linalg.cholesky):
        try:
            routine(np.ones((N, N), dtype))
        except np.linalg.LinAlgError:
            continue
        raise AssertionError("a singular matrix went unnoticed")
