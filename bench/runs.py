"""Runs a job once, and makes the record of that run for the figures."""

import re
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import launch
from contenders import SCRATCH
from jobs import Job

LARGE_SIZE = 256

# `seconds`, `result` and `tolerance`; under `blasmux run`, `gpu_calls` and `dense_seconds`. Empty if the run failed.
Run = dict[str, float]
# Each contender's runs.
Row = dict[str, list[Run]]


def dense_seconds(report: dict[str, Any]) -> float:
    """The wall time in calls on the GPU and in large ones on the CPU, averaged over the processes as in the summary."""
    own_ns = sum(row["own_ns"] for row in report["routines"] if row["where"] != "cpu" or row["size"] >= LARGE_SIZE)
    return min(own_ns / report["wall_ns"], 1) * report["run_ns"] / 1e9 if own_ns else 0.0


def job_launch(job: Job, contender: str) -> tuple[launch.Outcome, list[str]]:
    """Runs it in a new folder, where no earlier run's files can shorten it. Also returns the results that it gave."""
    with tempfile.TemporaryDirectory(dir=SCRATCH.name) as name:
        folder = Path(name)
        for file in job.data:
            shutil.copy(file.path(), folder / file.name)
        for input_name, text in job.inputs.items():
            (folder / input_name).write_text(text())
        settings = launch.threads(job.threads) | {"OMP_STACKSIZE": "1G"} if job.threads else {}
        outcome = launch.run(contender, job.command_line(), folder, settings, large_stack=bool(job.threads))
        results = folder / job.result_file
        written = results.read_text(errors="replace") if results.exists() else ""
    return outcome, re.findall(job.result_pattern, written, re.MULTILINE)


def take(job: Job, contender: str, with_summary: bool = False) -> Run:
    """Runs a job once, and prints how it went. A job that says when its call returned is timed to then."""
    heading = f"{job.name()}, {contender}:"
    try:
        outcome, results = job_launch(job, contender)
    except subprocess.CalledProcessError as error:
        print(heading, "FAILED.", error, flush=True)
        return {}
    if outcome.status or not results:
        why = f"with status {outcome.status}" if outcome.status else "to give a result"
        print(heading, f"FAILED {why}. Its output ends:\n{outcome.output[-1000:]}", flush=True)
        return {}
    returned = re.search(r"^returned (\S+)", outcome.output, re.MULTILINE)
    seconds = float(returned[1]) - outcome.started_at if returned else outcome.seconds
    run = {"seconds": seconds, "result": float(results[-1]), "tolerance": job.tolerance}
    line = f"{heading} {seconds:.3f} s, result {results[-1]}"
    if outcome.report:
        run |= {"gpu_calls": outcome.report["gpu_calls"], "dense_seconds": dense_seconds(outcome.report)}
        line += f", {run['gpu_calls']:.0f} calls on the GPU, {run['dense_seconds']:.2f} s in those and in large ones"
    print(line + f"\n{outcome.summary}" * (with_summary and bool(outcome.summary)), flush=True)
    return run
