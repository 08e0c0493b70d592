"""The group `scalapack`: four of ScaLAPACK's routines and two of ELPA's, pooled.

The variables RANKS and ORDERS (such as "600 300") set the number of ranks and the orders of the matrices.
"""

import json
import math
import os
import statistics
import subprocess
from typing import Any, Protocol

import launch
from contenders import BUILD, SCOPE, blasmux, environment

RANKS = int(os.environ.get("RANKS", "16"))
ORDERS = [int(order) for order in os.environ.get("ORDERS", "8192 2000 1000 500").split()]
ROUTINES = ("pdgemm", "pdsyevd", "pdpotrf", "pdgesv", "elpa_deigenvectors", "elpa_deigenvalues")

Result = dict[str, Any]


class Figures(Protocol):
    def wants_row(self, name: str) -> bool: ...

    def wants(self, contender: str) -> bool: ...

    def record(self, group: str, name: str, results: dict[str, Result]) -> None: ...


def job_environment(scope: str) -> dict[str, str]:
    """One thread for each rank, and a scope of the job's own, so that it starts without a server."""
    return environment("") | {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1", "BLASMUX_SCOPE": f"{SCOPE}-{scope}"}


def routine_result(row: Result) -> Result:
    """The median time of the calls after the first, and where most of those ran."""
    later = row["calls"][1:] or row["calls"]
    times = [seconds for seconds, _ in later]
    route = statistics.mode(route for _, route in later)
    return {"seconds": statistics.median(times), "all": times, "first": row["calls"][0][0], "route": route}


def scalapack(figures: Figures) -> None:
    """Runs one MPI job for each contender. The largest order goes first, so later rows find a server and a pool."""
    program = BUILD / "bench/collective"
    subprocess.run(
        [os.environ.get("MAKE", "make"), "-s", f"BUILD={os.environ.get('BUILD', 'build')}", "bench-collective"],
        check=True,
    )
    rows = [f"{name}:{order}" for order in ORDERS for name in ROUTINES if figures.wants_row(f"{name}, n = {order}")]
    env = job_environment("scalapack")
    norms: dict[str, float] = {}
    for contender in filter(figures.wants, ("blasmux", "openblas") if rows else ()):
        preload = ["-x", f"LD_PRELOAD={BUILD / 'lib/libblasmux_scalapack.so'}"] * (contender == "blasmux")
        command = [*launch.mpirun(RANKS, "--timeout", "300"), *preload, str(program), *rows]
        with subprocess.Popen(command, env=env, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True) as job:
            for row in map(json.loads, job.stdout or ()):
                name = f"{row['routine']}, n = {row['n']}"
                result = routine_result(row)
                result["right"] = not row["info"] and math.isclose(
                    row["norm"], norms.setdefault(name, row["norm"]), rel_tol=1e-6
                )
                figures.record("scalapack", name, {contender: result})
                print(f"{name}, {contender}: {result | {'all': len(result['all'])}}", flush=True)
        blasmux(["stop"], env)
        if job.returncode:
            raise ChildProcessError(f"ScaLAPACK failed under {contender}")
