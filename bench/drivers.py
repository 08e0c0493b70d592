"""The groups that time LAPACK's drivers: `lapack` and `drivers` for whole Python calls, and `gates` for crossovers."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from contenders import blasmux, environment

HERE = Path(__file__).resolve().parent


def lines_of(script: str, env: dict[str, str], *arguments: str) -> list[dict[str, Any]]:
    output = subprocess.run([sys.executable, HERE / script, *arguments], env=env, check=True, stdout=subprocess.PIPE)
    return [json.loads(line) for line in output.stdout.splitlines()]


def lapack(bench: Any) -> None:
    for contender in filter(bench.wants, ("openblas", "blasmux")):
        (times,) = lines_of("numpy_times.py", environment(contender))
        for name, seconds in times.items():
            bench.record("lapack", name, {contender: seconds})


def offloaded_times(name: str) -> dict[str, Any]:
    """One row in a process of its own, with the mean time inside the calls that the GPU ran."""
    with tempfile.TemporaryDirectory() as reports:
        env = environment("blasmux") | {"BLASMUX_REPORT": reports}
        (line,) = lines_of("driver_times.py", env, name)
        rows = json.loads(blasmux(["report", "--json", reports], env))["routines"]
    inside = sum(row["ns"] / row["calls"] for row in rows if row["where"] == "gpu") / 1e9
    return {"blasmux": line["seconds"], "inside": inside}


def drivers(bench: Any) -> None:
    # The server loads each family's kernels at its first call.
    warming = environment("blasmux-gpu")
    names = [line["name"] for line in lines_of("driver_times.py", warming, "--order", "1500", "--calls", "1")]
    names = [name for name in names if bench.wants_row(name)]
    for name in names if bench.wants("blasmux") else []:
        bench.record("drivers", name, offloaded_times(name))
    for contender, options in (("openblas", []), ("cupy", ["--cupy"])):
        for line in lines_of("driver_times.py", environment(""), *options, *names) if bench.wants(contender) else []:
            bench.record("drivers", line["name"], {contender: line["seconds"]})


def gates(bench: Any) -> None:
    for contender in ("openblas", "blasmux-gpu"):
        for line in lines_of("gate_times.py", environment(contender)):
            bench.record("gates", f"d{line['name']}, n = {line['order']}", {contender: line["seconds"]})
