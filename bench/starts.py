"""The group `starts`: a new process's first three large products, with a server and without."""

import contextlib
import os
import statistics
import time
from typing import Any

import rows
import tables
from contenders import REPEATS, SCOPE, Team, blasmux, environment, server

ROW = rows.cube(rows.ONE, int(os.environ.get("START_ORDER", "6000")))
# Until the last user of the driver has left, a start is not cold.
DRIVER_END_SECONDS = 1.5
CALLS = ("First", "Second", "Third")
TITLES = {
    "openblas": "OpenBLAS",
    "blasmux-warm": "blasmux, warm server",
    "blasmux-cold": "blasmux, no server",
    "blasmux-gpu-cold": "`MODE=gpu`, no server",
}


def call_times(contender: str, turn: int) -> list[float]:
    with contextlib.ExitStack() as stack:
        scope = f"{SCOPE}-{contender}-{turn}"
        if contender == "blasmux-warm":
            stack.enter_context(server(scope))
        elif contender.endswith("-cold"):
            time.sleep(DRIVER_END_SECONDS)
            stack.callback(blasmux, ["stop"], environment(contender, scope))
        team = stack.enter_context(Team(contender, ROW.shape, scope))
        team.ask(ROW.command)
        return [ROW.flops / team.ask("go 0")[0] for _ in CALLS]


def starts(bench: Any) -> None:
    runs: dict[str, list[list[float]]] = {contender: [] for contender in TITLES if bench.wants(contender)}
    for turn in range(REPEATS or 3):
        for contender, own in runs.items():
            own.append(call_times(contender, turn))
    if runs:
        bench.record("starts", ROW.name, runs)


def starts_table(figures: dict[str, dict[str, list[list[float]]]]) -> str:
    lines = []
    for contender, runs in figures[ROW.name].items():
        totals = [sum(run) for run in runs]
        medians = [statistics.median(times) for times in (*zip(*runs, strict=True), totals)]
        spread = (max(totals) - min(totals)) / medians[-1]
        lines.append([TITLES[contender], *map(tables.duration, medians), f"{spread:.0%}"])
    return tables.markdown([ROW.name, *CALLS, "In all", "Spread"], lines)
