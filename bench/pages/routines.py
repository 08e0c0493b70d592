"""The tables of LAPACK's, ScaLAPACK's and ELPA's routines: `solves`, `scalapack`, `drivers`, `lapack` and `gates`."""

from collections.abc import Callable

from pages.cells import MISSING, Group, Row, by_order, duration, markdown, median, ratio, spread

ONE_MATRIX = "of one matrix"
# What a contender's name ends in, in the group `solves`, when a single rank ran.
ALONE = " alone"
SOLVE_CONTENDERS = {"blasmux": "", "blasmux-gpu": ", `MODE=gpu`"}
DRIVER_SHAPES = {
    "numpy.linalg.lstsq": ", 16000 x 2000",
    "numpy.linalg.eig": ", n = 2000",
    "sklearn PCA": ", 16000 x 2000",
}


def order_cells(orders: list[int], rows: dict[int, Row], cell: Callable[[Row], str]) -> list[str]:
    return [cell(rows[order]) if order in rows else MISSING for order in orders]


def bracketed(cell: str, on_gpu: bool) -> str:
    return cell if on_gpu or cell == MISSING else f"({cell})"


def solve_ratio(over: Row | None, under: Row | None) -> str:
    """A result is None if it was not asked for, and empty if its job failed. Brackets mean that `under` used no GPU."""
    if {} in (over, under):
        return "FAILED"
    if any(result and not result["right"] for result in (over, under)):
        return "WRONG"
    if not (over and under):
        return MISSING
    return bracketed(ratio(median(over["seconds"]), median(under["seconds"])), under["gpu_share"] > 0)


def solves(group: Group) -> str:
    orders, routines = by_order({name: row for name, row in group.rows.items() if ONE_MATRIX not in name})
    lines = []
    for contender, ending in SOLVE_CONTENDERS.items():
        for routine, rows in routines.items():
            ours = {order: row[contender] for order, row in rows.items() if contender in row}
            gains = [solve_ratio(rows[n].get("openblas"), ours[n]) if n in ours else MISSING for n in orders]
            series = [result["seconds"] for result in ours.values() if result]
            lines += [[routine + ending, *gains, spread(*series)]] if ours else []
    return markdown(["Gain at n =", *map(str, orders), "Largest spread"], lines)


def shared_solve(group: Group) -> str:
    lines = []
    for name, row in group.rows.items():
        for contender in filter(row.__contains__, SOLVE_CONTENDERS if ONE_MATRIX in name else ()):
            one, every = row.get(contender + ALONE), row[contender]
            times = [duration(median(result["seconds"]) if result else None) for result in (one, every)]
            lines.append([name + SOLVE_CONTENDERS[contender], *times, solve_ratio(every, one)])
    return markdown(["Call", "One rank", "Every rank", "Ratio"], lines)


def pooled_gain(row: Row) -> str:
    if not all(result["right"] for result in row.values()):
        return "WRONG"
    cpu, ours = row.get("openblas"), row.get("blasmux")
    return bracketed(ratio(cpu["seconds"], ours["seconds"]), ours["route"] == "gpu") if cpu and ours else MISSING


def scalapack(group: Group) -> str:
    """The largest order in full, and the gain at the others."""
    orders, routines = by_order(group.rows)
    largest, *others = reversed(orders)
    lines = []
    for routine, rows in routines.items():
        cpu, ours = (rows.get(largest, {}).get(contender, {}) for contender in ("openblas", "blasmux"))
        times = [duration(cpu.get("seconds")), duration(ours.get("seconds"))]
        gain, *other_gains = order_cells([largest, *others], rows, pooled_gain)
        lines.append([routine, *times, gain, spread(ours.get("all", [])), duration(ours.get("first")), *other_gains])
    headings = [f"n = {largest}", "CPU", "blasmux", "Gain", "Spread", "First call"]
    return markdown(headings + [f"Gain at {order}" for order in others], lines)


def drivers(group: Group) -> str:
    lines = []
    for name, row in group.rows.items():
        cpu, ours = median(row.get("openblas")), median(row.get("blasmux"))
        first = row["blasmux"][0] if ours else None
        port = median(row.get("cupy", [])[1:])  # CuPy's first call compiles and loads
        details = map(duration, (first, row.get("inside"), port))
        title = f"`{name}`{DRIVER_SHAPES.get(name, '')}"
        lines.append([title, duration(cpu), duration(ours), ratio(cpu, ours), *details])
    return markdown(["n = 4000", "CPU", "blasmux", "Gain", "First call", "In LAPACK", "CuPy"], lines)


def gains_by_order(group: Group, contender: str) -> str:
    """For the groups whose result is one time in seconds."""
    orders, routines = by_order(group.rows)
    lines = [
        [routine, *order_cells(orders, rows, lambda row: ratio(row.get("openblas"), row.get(contender)))]
        for routine, rows in routines.items()
    ]
    return markdown(["Gain at n =", *map(str, orders)], lines)


def lapack(group: Group) -> str:
    return gains_by_order(group, "blasmux")


def gates(group: Group) -> str:
    return gains_by_order(group, "blasmux-gpu")
