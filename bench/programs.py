"""The group `programs`: whole, unmodified jobs on the CPU, and from a cold start under `blasmux run`.

The contender `blasmux-warm`, a preload on a server that is already running, takes part only if it is named.
"""

from typing import Any

import jobs
import launch
import runs
from contenders import REPEATS

# They take turns in this order. The CPU is last, so that the GPU's driver shuts down during its run.
CONTENDERS = ("blasmux", "blasmux-warm", "openblas")
# Below this gain, one run on the CPU does not settle who is faster.
CLEAR_GAIN = 1.05


def runs_wanted(contender: str, row: runs.Row) -> int:
    if not all(row[contender]):
        return 0
    if REPEATS:
        return REPEATS
    cpu, cold = ((row.get(name) or [{}])[0] for name in ("openblas", "blasmux"))
    close = cpu and cold and cpu["seconds"] / cold["seconds"] < CLEAR_GAIN
    return 3 if contender == "blasmux" or (contender == "openblas" and close) else 1


def job_measure(bench: Any, job: jobs.Job, contenders: list[str]) -> None:
    row = bench.figures.get("programs", {}).get(job.name(), {}) | {contender: [] for contender in contenders}
    for turn in range(REPEATS or 3):
        for contender in contenders:
            if turn < runs_wanted(contender, row):
                row[contender].append(runs.take(job, contender, with_summary=turn == 0))
                bench.record("programs", job.name(), {contender: row[contender]})


def programs(bench: Any) -> None:
    contenders = [name for name in CONTENDERS if bench.wants(name) and (name != "blasmux-warm" or bench.contenders)]
    for job in jobs.JOBS:
        if contenders and bench.wants_row(job.name()) and jobs.can_run(job):
            if "blasmux" in contenders:
                launch.files_cache()
            job_measure(bench, job, contenders)
