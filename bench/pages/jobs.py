"""The tables of whole programs: the groups `programs` and `starts`. A contender's result is a list of runs."""

import math
import statistics

from pages.cells import MISSING, Group, Row, duration, markdown, ratio, spread

# The README's rows, and what it calls them.
HEADLINE = {
    "DFTB+": "DFTB+ on 500 water molecules",
    "Exact diagonalisation": "Exact diagonalisation in numpy",
    "CP2K with ELPA, 16 ranks": "CP2K with ELPA, 512 silicon atoms on 16 ranks",
    "Elk, 16 ranks": "Elk, 16 silicon atoms on 16 ranks",
    "CP2K with OT, 16 ranks": "CP2K with OT, which makes few large calls",
}
FIRST_CALL = "First dsyevd"
SMALL_CALL = "Small "
WAYS_IN = {"blasmux": "`blasmux run`", "blasmux-warm": "a preload"}


def middle_run(row: Row, contender: str) -> dict[str, float]:
    """The run of median time, or the slower of two. Empty if the contender has no runs, or one that failed."""
    runs = row.get(contender, [])
    return sorted(runs, key=lambda run: run["seconds"])[len(runs) // 2] if runs and all(runs) else {}


def seconds(row: Row, contender: str) -> float | None:
    return middle_run(row, contender).get("seconds")


def fault(row: Row) -> str:
    """FAILED or WRONG, or empty. Results are compared with the CPU's first, or else with each other."""
    runs = [run for own in (row.get("openblas", []), *row.values()) for run in own]
    if not all(runs):
        return "FAILED"
    right = all(math.isclose(run["result"], runs[0]["result"], rel_tol=run["tolerance"]) for run in runs)
    return "" if right else "WRONG"


def gain_cells(row: Row) -> list[str]:
    """The CPU's time, blasmux's, and the gain."""
    cpu, ours = seconds(row, "openblas"), seconds(row, "blasmux")
    return [duration(cpu), duration(ours), fault(row) or ratio(cpu, ours)]


def spread_cell(row: Row) -> str:
    return spread([run["seconds"] for run in row.get("blasmux", []) if run])


def limit_cell(row: Row) -> str:
    """Amdahl's law: the gain if the calls on the GPU, and the large ones on the CPU, took no time."""
    ours = middle_run(row, "blasmux")
    return ratio(seconds(row, "openblas"), ours["seconds"] - ours["dense_seconds"]) if ours else MISSING


def programs(group: Group) -> str:
    lines = [
        [name, *gain_cells(row), spread_cell(row), duration(seconds(row, "blasmux-warm")), limit_cell(row)]
        for name, row in group.rows.items()
    ]
    return markdown(["Job", "CPU", "blasmux", "Gain", "Spread", "Warm", "Limit"], lines)


def headline(group: Group) -> str:
    machine = f"{group.machine['cores']} cores and one {group.machine['gpu'].split()[1]}"
    lines = [[title, *gain_cells(group.rows[name]), spread_cell(group.rows[name])] for name, title in HEADLINE.items()]
    return markdown([f"Whole program, on {machine}", "CPU alone", "With blasmux", "Gain", "Spread"], lines)


def short_scripts(group: Group) -> str:
    rows = {name: row for name, row in group.rows.items() if not name.startswith((FIRST_CALL, SMALL_CALL))}
    lines = [[name, *gain_cells(row), spread_cell(row)] for name, row in rows.items()]
    return markdown(["Script", "CPU", "blasmux", "Gain", "Spread"], lines)


def first_call(group: Group) -> str:
    lines = []
    for name, row in group.rows.items():
        if name.startswith(FIRST_CALL):
            bare, ours = seconds(row, "cuda"), seconds(row, "blasmux")
            missed_gpu = ours and not all(run["gpu_calls"] for run in row["blasmux"])
            verdict = fault(row) or ("NOT ON THE GPU" if missed_gpu else ratio(ours, bare))
            lines.append([name, duration(bare), duration(ours), verdict, spread_cell(row)])
    return markdown(["From a cold start", "Bare CUDA", "blasmux", "Ratio", "Spread"], lines)


def small_calls(group: Group) -> str:
    """Here a run is a pair of times, without and with blasmux. They differ by little, so the range is in ns too."""
    lines = []
    for name, row in group.rows.items():
        for contender, pairs in row.items() if name.startswith(SMALL_CALL) else ():
            added = [through - alone for alone, through in pairs]
            times = [statistics.median(alone for alone, _ in pairs), statistics.median(added), max(added) - min(added)]
            title = f"{name.removeprefix(SMALL_CALL)}, under {WAYS_IN[contender]}"
            lines.append([title, *(f"{time * 1e9:.1f} ns" for time in times)])
    return markdown(["Call", "OpenBLAS", "blasmux adds", "Range"], lines)
