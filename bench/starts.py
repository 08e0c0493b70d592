"""The group `starts`: what `blasmux run` costs a short script, a first dsyevd and a small call."""

import tempfile
from pathlib import Path
from typing import Any

import launch
import runs
from contenders import BUILD, REPEATS, SCRATCH, SIMULATED
from jobs import Job, can_run, script, sized
from pages.jobs import FIRST_CALL, SMALL_CALL

TURNS = REPEATS or 3
SHORT_JOBS = [
    Job(
        f"{calls} x `{function}`, n = {order}",
        script("short.py", function, sized(order, order // 8), calls),
        modules=("scipy.linalg",),
    )
    for function, order, calls in [
        ("eigh", 1100, 1),
        ("svd", 600, 1),
        ("matmul", 6000, 1),
        ("matmul", 2000, 40),
        ("eigh", 800, 40),
    ]
]
FIRST_ORDER = sized(1024, 200)
FIRST_JOBS = {
    contender: Job(f"{FIRST_CALL}, n = {FIRST_ORDER}", [str(BUILD / "bench" / program), str(FIRST_ORDER)])
    for contender, program in (("blasmux", "first_solve"), ("cuda", "first_solve_cuda"))
}
FIRST_ROW = FIRST_JOBS["blasmux"].name()
# Each row's arguments for bench/overhead, and its contenders. A preload does nothing to a gemv unless a report is kept.
SMALL_ROWS = {
    SMALL_CALL + "dgemm of 4^3": (["dgemm", "4"], ["blasmux-warm", "blasmux"]),
    SMALL_CALL + "dgemv of 2 x 2": (["dgemv", "2"], ["blasmux"]),
    SMALL_CALL + "dcopy of 4 elements": (["dcopy", "4"], ["blasmux"]),
}


def turns_take(bench: Any, jobs: dict[str, Job]) -> None:
    """Each contender runs its job. One that has failed drops out."""
    row: runs.Row = {contender: [] for contender in jobs if bench.wants(contender)}
    launch.files_cache()
    for _ in range(TURNS):
        for contender, own in row.items():
            if all(own):
                own.append(runs.take(jobs[contender], contender))
                bench.record("starts", jobs[contender].name(), {contender: own})


def small_call_seconds(name: str, contender: str) -> list[float]:
    """A call's time in OpenBLAS, and through blasmux."""
    with tempfile.TemporaryDirectory(dir=SCRATCH.name) as folder:
        command = [str(BUILD / "bench/overhead"), *SMALL_ROWS[name][0]]
        outcome = launch.run(contender, command, Path(folder), cold=False)
    if outcome.status:
        raise ChildProcessError(f"{name} has failed under {contender}: {outcome.output}")
    times = [float(line) for line in outcome.output.splitlines() if line[:1].isdigit()][:2]
    print(f"{name}, {contender}: {times[0] * 1e9:.1f} ns alone, and {times[1] * 1e9:.1f} ns", flush=True)
    return times


def starts(bench: Any) -> None:
    for job in SHORT_JOBS:
        if bench.wants_row(job.name()) and can_run(job):
            turns_take(bench, {"blasmux": job, "openblas": job})
    if bench.wants_row(FIRST_ROW):
        has_cuda = FIRST_JOBS["cuda"].program() and not SIMULATED
        turns_take(bench, {contender: job for contender, job in FIRST_JOBS.items() if contender != "cuda" or has_cuda})
    for name, (_, contenders) in SMALL_ROWS.items():
        for contender in filter(bench.wants, contenders if bench.wants_row(name) else ()):
            bench.record("starts", name, {contender: [small_call_seconds(name, contender) for _ in range(TURNS)]})
