"""The group `solves`: a LAPACK call on every rank at once, as k-point codes make them, on a warm server.

SOLVE_ORDERS and SOLVE_ROUTINES change the rows. The contender `blasmux-gpu` runs only if it is named.
"""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

import launch
from contenders import REPEATS, environment
from jobs import Job, can_run, sized
from pages.cells import duration
from pages.routines import ALONE, ONE_MATRIX

USUAL_ROUTINES = ["dsyevd", "zhegvd", "zhegvx", "dgesdd", "zgesv"]
KNOWN_ROUTINES = [*USUAL_ROUTINES, "zgesdd", "zheevd", "dpotrf"]
ROUTINES = os.environ.get("SOLVE_ROUTINES", "").replace(",", " ").split() or USUAL_ROUTINES
ORDERS = os.environ.get("SOLVE_ORDERS", sized("256 512 900 1500", "200")).replace(",", " ").split()
SAME_ORDER = sized(900, 200)
SAME_ROW = f"dsyevd {ONE_MATRIX}, n = {SAME_ORDER}"
TIMER = Job(
    "Many solves",
    [sys.executable, str(Path(__file__).with_name("solve_times.py")), str(REPEATS or 3)],
    ranks=launch.CORES,
    modules=("mpi4py", "scipy.linalg"),
)


def rows_measure(bench: Any, contender: str, env: dict[str, str], names: dict[str, str]) -> None:
    """One MPI job. `names` has the name of each row, under its argument for solve_times.py."""
    ranks = 1 if contender.endswith(ALONE) else launch.CORES
    command = launch.limited([*launch.mpirun(ranks, "--bind-to", "none"), *TIMER.command, *names])
    env, left = env | launch.threads(1), dict(names)
    with subprocess.Popen(command, env=env, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True) as job:
        for result in map(json.loads, job.stdout or ()):
            name = left.pop(result.pop("row"))
            bench.record("solves", name, {contender: result})
            times = ", ".join(map(duration, result["seconds"]))
            verdict = "" if result["right"] else "; WRONG"
            print(f"{name}, {contender}: {times}; {result['gpu_share']:.0%} on the GPU{verdict}", flush=True)
    for name in left.values():
        bench.record("solves", name, {contender: {}})
        print(f"{name}, {contender}: FAILED with status {job.returncode}", flush=True)


def solves(bench: Any) -> None:
    for routine in set(ROUTINES) - set(KNOWN_ROUTINES):
        sys.exit(f"SOLVE_ROUTINES has {routine}; choose among {' '.join(KNOWN_ROUTINES)}")
    names = {
        f"{routine}:{order}": f"{routine}{', a tenth of the vectors' * (routine == 'zhegvx')}, n = {order}"
        for order in ORDERS
        for routine in ROUTINES
    }
    own = {row: name for row, name in names.items() if bench.wants_row(name)}
    same = {f"dsyevd:{SAME_ORDER}:same": SAME_ROW} if bench.wants_row(SAME_ROW) else {}
    if not (own or same) or not can_run(TIMER):
        return
    contenders = ["blasmux"] * bench.wants("blasmux") + ["blasmux-gpu"] * ("blasmux-gpu" in bench.contenders)
    for contender in contenders:
        with launch.warm_server(mpi=True) as env:
            env |= {"BLASMUX_MODE": "gpu"} if contender == "blasmux-gpu" else {}
            rows_measure(bench, contender, env, own | same)
            if same:
                rows_measure(bench, contender + ALONE, env, same)
    if own and bench.wants("openblas"):
        rows_measure(bench, "openblas", environment(""), own)
