"""solve_times.py RUNS ROUTINE:ORDER[:same]...: under mpirun, times rounds in which every rank makes one LAPACK call.

Each rank has its own matrix, or with `same` all have the same one. A round lasts until its slowest rank is done.
Prints a line of JSON for each row: each run's mean time for a round, whether the results were right, and the GPU's
share of the calls.
"""

import ctypes
import json
import sys
import time
from typing import Any

import numpy as np
from mpi4py import MPI
from scipy.linalg import lapack

WORLD = MPI.COMM_WORLD
RUN_SECONDS = 0.1
# Without blasmux, a round that takes longer than this is not repeated.
LONG_SECONDS = 1.5
# Rounding gives a relative residual of 1e-14, or up to 1e-10 in zgesv, whose random matrix may be ill conditioned.
MOST_RESIDUAL = 1e-8
COUNTER = getattr(ctypes.CDLL(None), "blasmux_counter", None)


class Problem:
    """A is Hermitian, and B is also positive definite."""

    def __init__(self, routine: str, order: int, seed: int) -> None:
        normal = np.random.default_rng(seed).standard_normal
        half = normal((order, order)) + (1j * normal((order, order)) if routine[0] == "z" else 0)
        self.routine, self.order = routine, order
        self.a = np.asfortranarray(half + half.conj().T)
        self.b = np.asfortranarray(np.eye(order) + self.a / (8 * order**0.5))
        self.probe = normal(order)

    def change(self) -> None:
        """Changes every element. blasmux samples a call's input, and runs a repeated call where it ran before."""
        self.a *= 1.0001
        self.b *= 1.0002

    def solve(self) -> Any:
        call, kind = getattr(lapack, self.routine), self.routine[1:]
        if kind == "hegvx":
            return call(self.a, self.b, range="I", il=1, iu=self.order // 10, lwork=66 * self.order)
        if kind in ("hegvd", "gesv"):
            return call(self.a, self.b)
        return call(self.b if kind == "potrf" else self.a)

    def is_solved_by(self, outputs: Any) -> bool:
        """Freivalds' check: applies both sides of the defining equation to one random vector, with no large call."""
        a, b, x, kind = self.a, self.b, self.probe, self.routine[1:]
        if kind == "gesdd":
            left, right = a @ x, outputs[0] @ (outputs[1] * (outputs[2] @ x))
        elif kind == "gesv":
            left, right = b @ x, a @ (outputs[2] @ x)
        elif kind == "potrf":
            left, right = b @ x, outputs[0].T @ (outputs[0] @ x)
        else:
            count = self.order // 10 if kind == "hegvx" else self.order
            values, vectors, x = outputs[0][:count], outputs[1][:, :count], x[:count]
            left, right = a @ (vectors @ x), vectors @ (values * x)
            right = b @ right if kind.startswith("hegv") else right
        return bool(outputs[-1] == 0 and np.linalg.norm(left - right) < MOST_RESIDUAL * np.linalg.norm(left))


def counts() -> list[int]:
    return [COUNTER(name) if COUNTER else 0 for name in (b"gpu_calls", b"cpu_calls")]


def round_make(problem: Problem) -> tuple[float, bool, Any]:
    """Makes one round. Returns its time, whether the GPU did all of this rank's call, and the call's outputs."""
    problem.change()
    gpu_calls, cpu_calls = counts()
    WORLD.Barrier()
    start = time.perf_counter()
    outputs = problem.solve()
    seconds = WORLD.allreduce(time.perf_counter() - start, MPI.MAX)
    return seconds, counts() == [gpu_calls + 1, cpu_calls], outputs


def row_measure(problem: Problem, runs: int) -> dict[str, Any]:
    if COUNTER:
        round_make(problem)  # the ranks connect, and the server loads this routine's kernels
    means: list[float] = []
    on_gpu, right = [], True
    while len(means) < runs and (COUNTER or not means or means[0] <= LONG_SECONDS):
        times: list[float] = []
        while sum(times) < RUN_SECONDS:
            seconds, offloaded, outputs = round_make(problem)
            times.append(seconds)
            on_gpu.append(offloaded)
        means.append(sum(times) / len(times))
        right &= problem.is_solved_by(outputs)
    gpu_share = WORLD.allreduce(sum(on_gpu)) / (WORLD.size * len(on_gpu))
    return {"seconds": means, "right": WORLD.allreduce(right, MPI.LAND), "gpu_share": gpu_share}


def main() -> None:
    for row in sys.argv[2:]:
        routine, order, *same = row.split(":")
        result = row_measure(Problem(routine, int(order), 0 if same else 1 + WORLD.rank), int(sys.argv[1]))
        if WORLD.rank == 0:
            print(json.dumps({"row": row, **result}), flush=True)


if __name__ == "__main__":
    main()
