"""Runs a whole program under a contender. Servers are stopped after each run, so any run can be a cold start."""

import contextlib
import itertools
import json
import os
import resource
import subprocess
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from contenders import BUILD, SCOPE, SIMULATED, blasmux, environment

# SMALL=1 gives every job an input that takes seconds on two cores.
SMALL = os.environ.get("SMALL") == "1"
CORES = 2 if SMALL else len(os.sched_getaffinity(0))
LIMIT_SECONDS = os.environ.get("LIMIT_SECONDS", "240")
# NVIDIA's driver takes this long to shut down after its last user. A start before then is not cold.
DRIVER_END_SECONDS = 0 if SIMULATED else 1.5

scope_numbers = itertools.count()
gpu_left_at = 0.0


class Outcome(NamedTuple):
    status: int
    output: str
    started_at: float  # by the monotonic clock
    seconds: float
    report: dict[str, Any]  # `report` and `summary` are empty, except under `blasmux run`
    summary: str


def mpirun(ranks: int, *options: str) -> list[str]:
    return ["mpirun", "--allow-run-as-root", "--use-hwthread-cpus", "--oversubscribe", *options, "-n", str(ranks)]


def limited(command: Sequence[str]) -> list[str]:
    """Adds a time limit by timeout(1). subprocess's own timeout polls, and would add up to 50 ms to a run."""
    return ["timeout", "--foreground", "--verbose", "--kill-after=5", LIMIT_SECONDS, *command]


def threads(count: int) -> dict[str, str]:
    return {"OMP_NUM_THREADS": str(count), "OPENBLAS_NUM_THREADS": str(count)}


def stack_unlimit() -> None:
    _, hard = resource.getrlimit(resource.RLIMIT_STACK)
    resource.setrlimit(resource.RLIMIT_STACK, (hard, hard))


@contextlib.contextmanager
def gpu_used(cold: bool) -> Iterator[dict[str, str]]:
    """Yields the environment of a new scope, and then stops its servers. `cold` first lets the driver shut down."""
    global gpu_left_at
    env = environment("") | {"BLASMUX_SCOPE": f"{SCOPE}-{'cold' if cold else 'warm'}-{next(scope_numbers)}"}
    if cold:
        time.sleep(max(0.0, gpu_left_at + DRIVER_END_SECONDS - time.monotonic()))
    try:
        yield env
    finally:
        # `blasmux stop` prints its own message if a server does not end.
        with contextlib.suppress(subprocess.CalledProcessError):
            blasmux(["stop"], env)
        gpu_left_at = time.monotonic()


def preload(mpi: bool) -> dict[str, str]:
    """The libraries that `blasmux run` would preload."""
    libraries = ["libblasmux_preload.so.0"] + ["libblasmux_scalapack.so.0"] * mpi
    return {"LD_PRELOAD": ":".join(str(BUILD / "lib" / library) for library in libraries)}


@contextlib.contextmanager
def warm_server(mpi: bool = False) -> Iterator[dict[str, str]]:
    """Yields an environment with LD_PRELOAD set, whose server has already served a LAPACK call."""
    with gpu_used(cold=False) as env:
        warming = env | preload(mpi=False) | {"BLASMUX_MODE": "gpu", "BLASMUX_IDLE_EXIT": "10min"}
        command = limited([str(BUILD / "bench/first_solve"), "100" if SIMULATED else "1024"])
        subprocess.run(command, env=warming, stdout=subprocess.DEVNULL, check=True)
        yield env | preload(mpi)


def files_cache() -> None:
    """Starts an untimed server if none has run yet, to bring CUDA's libraries into the page cache."""
    if not gpu_left_at:
        with warm_server():
            pass


def contender_environment(contender: str, mpi: bool, cold: bool) -> contextlib.AbstractContextManager[dict[str, str]]:
    if contender == "openblas":
        return contextlib.nullcontext(environment(""))
    return warm_server(mpi) if contender == "blasmux-warm" else gpu_used(cold)


def run(
    contender: str,
    command: Sequence[str],
    folder: Path,
    settings: dict[str, str] | None = None,
    *,
    large_stack: bool = False,
    cold: bool = True,
) -> Outcome:
    """Times a command in a folder, where it leaves the file `output`.

    The contender is `openblas`, `blasmux` for `blasmux run`, `blasmux-warm`, or `cuda` for a program that uses the GPU
    by itself. Unless `cold` is false, `blasmux` and `cuda` first wait for NVIDIA's driver to shut down.
    """
    reports = folder / "reports"
    runner = [str(BUILD / "bin/blasmux"), "run", "--report", str(reports), "--"] * (contender == "blasmux")
    with contender_environment(contender, command[0] == "mpirun", cold) as env, open(folder / "output", "w") as output:
        started_at = time.monotonic()
        status = subprocess.call(
            limited([*runner, *command]),
            env=env | (settings or {}),
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
            preexec_fn=stack_unlimit if large_stack else None,
        )
        seconds = time.monotonic() - started_at
    report, summary = {}, ""
    if runner and not status and any(reports.glob("*.json")):  # a program with no counted call leaves none
        report = json.loads(blasmux(["report", "--json", reports], env))
        summary = blasmux(["report", reports], env)
    return Outcome(status, (folder / "output").read_text(errors="replace"), started_at, seconds, report, summary)
