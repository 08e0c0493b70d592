"""Draws DGEMM's rate against size as SVG, for one process and for sixteen."""

import math
from xml.sax.saxutils import escape

import rows
import tables

SERIES = {
    "blasmux": ("blasmux", "#0b5fa5"),
    "blasmux-malloc": ("blasmux_malloc", "#7fb8e0"),
    "private": ("cuBLAS in each process", "#d9822b"),
    "nvblas": ("NVBLAS", "#4c9a52"),
    "openblas": ("OpenBLAS", "#8a5fb0"),
}
CEILING = ("link ceiling", "#555555")
WIDTH, HEIGHT, TOP, LOWEST, HIGHEST = 360, 270, 60, 30e9, 100e12


def text(x, y, words, anchor="middle", more=""):
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" {more}>{escape(words)}</text>'


def line(points, colour, dashed=False):
    places = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
    style = 'stroke-width="1.5" stroke-dasharray="5 4"' if dashed else 'stroke-width="2.5"'
    dots = "".join(f'<circle cx="{x:.1f}" cy="{y:.1f}" r="3" fill="{colour}"/>' for x, y in points if not dashed)
    return f'<polyline points="{places}" fill="none" stroke="{colour}" {style}/>{dots}'


def panel(figures, group, shape, left, title):
    cubes = [rows.cube(shape, 2**power) for power in range(7, 15)]
    cubes = [row for row in cubes if row.name in figures[group]]

    def place(row, rate):
        x = math.log2(row.m / cubes[0].m) / max(math.log2(cubes[-1].m / cubes[0].m), 1)
        y = math.log(max(rate, LOWEST) / LOWEST) / math.log(HIGHEST / LOWEST)
        return left + 15 + x * (WIDTH - 30), TOP + HEIGHT * (1 - y)

    parts = [text(left + WIDTH / 2, TOP - 10, title, more='font-weight="bold"'), text(left + WIDTH / 2, TOP + HEIGHT + 38, "n")]
    for rate in (1e11, 1e12, 1e13, 1e14) if cubes else ():
        y = place(cubes[0], rate)[1]
        parts += [f'<path d="M{left} {y:.0f}h{WIDTH}" stroke="#dddddd"/>', text(left - 6, y + 4, f"{rate / 1e12:g}", "end")]
    parts += [text(place(row, 0)[0], TOP + HEIGHT + 20, str(row.m)) for row in cubes]
    parts.append(line([place(row, row.ceilings(figures["node"])[0]) for row in cubes], CEILING[1], dashed=True))
    for column, (_, colour) in reversed(SERIES.items()):
        rates = {row: tables.best(figures[group][row.name], column) for row in cubes}
        parts.append(line([place(row, rate) for row, rate in rates.items() if rate], colour))
    return parts


def draw(figures):
    parts = ['<rect width="860" height="420" fill="white"/>',
             text(430, 22, f"DGEMM in TF/s from host memory: {figures['node']['gpu']}, {figures['node']['cores']} cores", more='font-size="15"')]
    parts += panel(figures, "single", rows.ONE, 50, "1 process") + panel(figures, "many", rows.SIXTEEN, 470, "16 processes, in sum")
    x = 50
    for label, colour in (*SERIES.values(), CEILING):
        parts += [line([(x, 396), (x + 22, 396)], colour, dashed=label == CEILING[0]), text(x + 28, 400, label, "start")]
        x += 52 + 7 * len(label)
    return '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 860 420" font-family="sans-serif" font-size="13">\n' + "\n".join(parts) + "\n</svg>\n"
