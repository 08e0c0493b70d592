"""The tables of level-3 BLAS: the groups `many`, `single`, `families`, `sweep`, `foreign` and `latency`."""

import rows as shapes

from pages.cells import Group, Row, duration, gigaflops, markdown, spread

COLUMNS = {
    "openblas": "OpenBLAS",
    "nvblas": "NVBLAS",
    "private": "Own cuBLAS",
    "blasmux-gpu": "`MODE=gpu`",
    "blasmux": "blasmux",
    "blasmux-malloc": "`blasmux_malloc`",
}
# A row of the sweep is listed as a loss if the default reaches less than this share of the faster side's rate.
LOSING_SHARE = 0.9


def rate(row: Row, column: str) -> float | None:
    """A peer's variants have names that start with its own, and it counts at the best of them."""
    is_peer = not column.startswith("blasmux")
    names = [name for name in row if name == column or (is_peer and name.startswith(column))]
    return max((row[name]["rate"] for name in names), default=None)


def rate_cells(name: str, row: Row) -> list[str]:
    ours = row.get("blasmux", {}).get("rates", [])
    return [name, *(gigaflops(rate(row, column)) for column in COLUMNS), spread(ours)]


def rates(group: Group) -> str:
    return markdown(["GF/s", *COLUMNS.values(), "Spread"], (rate_cells(*item) for item in group.rows.items()))


def rates_and_ceilings(group: Group) -> str:
    lines = [
        [*rate_cells(name, row), gigaflops(shapes.BY_NAME[name].ceiling(group.machine))]
        for name, row in group.rows.items()
    ]
    return markdown(["GF/s", *COLUMNS.values(), "Spread", "Ceiling"], lines)


def sweep_losses(group: Group) -> str:
    lines = []
    for name, row in group.rows.items():
        sides = {COLUMNS[column]: row[column]["rate"] for column in ("openblas", "blasmux-gpu") if column in row}
        faster = max(sides, key=sides.__getitem__)
        share = row["blasmux"]["rate"] / sides[faster]
        lines += [[name, faster, f"{share:.0%}", spread(row["blasmux"]["rates"])]] if share < LOSING_SHARE else []
    none = f"In every row, the default reaches {LOSING_SHARE:.0%} of the faster side's rate."
    return markdown(["Row", "Faster side", "The default reaches", "Spread"], lines) or none


def latency(group: Group) -> str:
    lines = [
        [name, duration(row["median"]), duration(row["p99"])] for name, row in group.rows.items() if "median" in row
    ]
    return markdown(["DGEMM with `MODE=gpu`", "Median", "99th percentile"], lines)


def fairness(group: Group) -> str:
    lines = [
        [name, f"{row['blasmux']['unevenness']:.0%}"]
        for name, row in group.rows.items()
        if "blasmux" in row
    ]
    return markdown(["Equal processes", "The slowest is behind the fastest by"], lines)
