"""The bar chart of gains over the CPU, in four panels."""

import math
import re
import statistics
from typing import NamedTuple

from pages import jobs, products, routines, svg
from pages.cells import Group, by_order, typeset

PANEL_WIDTH, LABEL_WIDTH, TENFOLD_WIDTH, ROW_HEIGHT = 500, 275, 105, 21


class Bar(NamedTuple):
    label: str
    gain: float
    peer_gain: float | None = None


def program_bars(group: Group) -> list[Bar]:
    return [
        Bar(name, jobs.middle_run(row, "openblas")["seconds"] / jobs.middle_run(row, "blasmux")["seconds"])
        for name, row in group.rows.items()
    ]


def scalapack_panel(group: Group) -> tuple[str, list[Bar]]:
    orders, by_routine = by_order(group.rows)
    largest = {name: rows[orders[-1]] for name, rows in by_routine.items()}
    bars = [Bar(name, row["openblas"]["seconds"] / row["blasmux"]["seconds"]) for name, row in largest.items()]
    return f"ScaLAPACK and ELPA, n = {orders[-1]}", bars


def driver_bars(group: Group) -> list[Bar]:
    return [
        Bar(
            name + routines.DRIVER_SHAPES.get(name, ""),
            statistics.median(row["openblas"]) / statistics.median(row["blasmux"]),
        )
        for name, row in group.rows.items()
    ]


def cube_bars(group: Group) -> list[Bar]:
    """The plain DGEMMs of square matrices that the CPU ran too."""
    bars = []
    for name, row in group.rows.items():
        if re.fullmatch(r"\d+ x \d+\^3", name) and (cpu := products.rate(row, "openblas")):
            peer = max(products.rate(row, column) or 0 for column in ("nvblas", "private"))
            bars.append(Bar(name, row["blasmux"]["rate"] / cpu, peer / cpu))
    return bars


def panel(title: str, bars: list[Bar], left: int, top: int) -> list[str]:
    def place(gain: float) -> float:
        return left + LABEL_WIDTH + TENFOLD_WIDTH * math.log10(gain)

    parts = [svg.text(left + 15, top, title, svg.BOLD)]
    parts.append(svg.line([(place(1), top + 8), (place(1), top + 8 + ROW_HEIGHT * len(bars))], svg.GREY))
    for index, bar in enumerate(bars, 1):
        y = top + ROW_HEIGHT * index - 2
        ends = [place(1), place(bar.gain), place(bar.peer_gain or 1)]
        parts.append(svg.text(min(ends) - 8, y + 4, typeset(bar.label), svg.RIGHT))
        parts.append(svg.line([(ends[0], y), (ends[1], y)], svg.BLUE if bar.gain >= 1 else svg.RED, 14))
        parts += [svg.dot(ends[2], y, svg.ORANGE)] if bar.peer_gain else []
        parts.append(svg.text(max(ends) + 8, y + 4, f"{bar.gain:.{1 if bar.gain < 9.95 else 0}f}×"))
    return parts


def draw(groups: dict[str, Group]) -> str:
    upper = [("Whole programs", program_bars(groups["programs"])), scalapack_panel(groups["scalapack"])]
    lower = [
        ("Python's linear algebra, n = 4000", driver_bars(groups["drivers"])),
        ("DGEMM, processes × size", cube_bars(groups["many"]) + cube_bars(groups["single"])),
    ]
    parts = [svg.text(15, 26, "How many times faster than the node's CPU alone, on a logarithmic scale", svg.TITLE)]
    top = 60
    for pair in (upper, lower):
        for column, (title, bars) in enumerate(pair):
            parts += panel(title, bars, column * PANEL_WIDTH, top)
        top += ROW_HEIGHT * (2 + max(len(bars) for _, bars in pair))
    parts.append(svg.dot(PANEL_WIDTH + 20, top - 18, svg.ORANGE))
    parts.append(svg.text(PANEL_WIDTH + 32, top - 14, "the better of NVBLAS and cuBLAS in each process"))
    return svg.document(2 * PANEL_WIDTH, top, parts)
