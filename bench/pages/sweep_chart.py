"""The line chart of the group `sweep`: DGEMM's speed over OpenBLAS's, by size, with a panel for each process count."""

import math

import rows as shapes

from pages import svg
from pages.cells import Group, Row

PANEL_WIDTH, MARGIN, PLOT_WIDTH, PLOT_TOP, PLOT_HEIGHT = 330, 55, 255, 75, 245
GAINS = (0.25, 0.5, 1, 2, 4, 8, 16, 32)  # the grid lines, the outermost of which bound the plot
SIZES = (8, 32, 128, 512, 2048)
LINES = {
    "blasmux-gpu": (svg.ORANGE, "every call on the GPU (BLASMUX_MODE=gpu)"),
    "blasmux": (svg.BLUE, "default settings"),
}


def share(value: float, marks: tuple[float, ...]) -> float:
    """Where a value lies on a logarithmic axis: 0 at its first mark, and 1 at its last."""
    return math.log(value / marks[0]) / math.log(marks[-1] / marks[0])


def panel(processes: int, rows: dict[int, Row], left: int) -> list[str]:
    def point(size: float, gain: float) -> tuple[float, float]:
        return left + PLOT_WIDTH * share(size, SIZES), PLOT_TOP + PLOT_HEIGHT * (1 - share(gain, GAINS))

    parts = [svg.text(left, PLOT_TOP - 15, f"{processes} process{'es' * (processes > 1)}", svg.BOLD)]
    for gain in GAINS:
        start, end = point(SIZES[0], gain), point(SIZES[-1], gain)
        parts.append(svg.line([start, end], svg.GREY, 1.5 if gain == 1 else 0.3))
        parts.append(svg.text(start[0] - 8, start[1] + 4, f"{gain:g}×", svg.RIGHT))
    parts += [svg.text(point(size, 1)[0], PLOT_TOP + PLOT_HEIGHT + 18, f"{size}³", svg.CENTRE) for size in SIZES]
    for contender, (colour, _) in LINES.items():
        gains = {size: row[contender]["rate"] / row["openblas"]["rate"] for size, row in rows.items()}
        points = [point(size, gain) for size, gain in gains.items() if gain >= GAINS[0]]
        parts += [svg.line(points, colour, 2), *(svg.dot(x, y, colour) for x, y in points)]
    return parts


def draw(groups: dict[str, Group]) -> str:
    panels: dict[int, dict[int, Row]] = {}
    for name, row in groups["sweep"].rows.items():
        shape = shapes.BY_NAME[name]
        panels.setdefault(shape.shape.processes, {})[shape.m] = row
    parts = [svg.text(15, 26, "DGEMM's speed over that of OpenBLAS alone, by size", svg.TITLE)]
    for column, (processes, rows) in enumerate(panels.items()):
        parts += panel(processes, rows, MARGIN + column * PANEL_WIDTH)
    legend_y = PLOT_TOP + PLOT_HEIGHT + 48
    for column, (colour, title) in enumerate(reversed(LINES.values())):
        x = MARGIN + column * PANEL_WIDTH // 2
        parts += [svg.dot(x, legend_y - 4, colour), svg.text(x + 12, legend_y, title)]
    parts.append(svg.text(MARGIN + 2 * PANEL_WIDTH, legend_y, f"Points below {GAINS[0]:g}× are left out."))
    return svg.document(len(panels) * PANEL_WIDTH + 10, legend_y + 15, parts)
