"""The form of a group's figures, and how numbers and tables are written."""

import re
import statistics
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

# One row of a group: each contender's result, under the contender's name.
Row = dict[str, Any]
MISSING = "-"


class Group(NamedTuple):
    machine: dict[str, Any]  # what it ran on, with the best reading of each of the node's rates
    rows: dict[str, Row]


def gigaflops(rate: float | None) -> str:
    if rate is None:
        return MISSING
    return f"{rate / 1e9:,.0f}" if rate >= 1e11 else f"{rate / 1e9:.1f}"


def three_digits(value: float) -> str:
    return f"{value:.{0 if value >= 99.95 else 1 if value >= 9.995 else 2}f}"


def duration(seconds: float | None) -> str:
    if seconds is None:
        return MISSING
    unit, scale = ("s", 1) if seconds >= 1 else ("ms", 1e3) if seconds >= 1e-3 else ("µs", 1e6)
    return f"{three_digits(seconds * scale)} {unit}"


def ratio(over: float | None, under: float | None) -> str:
    return three_digits(over / under) if over and under else MISSING


def median(values: Sequence[float] | None) -> float | None:
    return statistics.median(values) if values else None


def spread(*series: Sequence[float]) -> str:
    """The range of some runs' figures, over their median. Of several series of runs, the largest such spread."""
    spreads = [(max(values) - min(values)) / statistics.median(values) for values in series if len(values) > 1]
    return f"{max(spreads):.0%}" if spreads else MISSING


def typeset(text: str) -> str:
    """Rows have ASCII names, so that they can be typed on a command line."""
    return re.sub(r"(?<=[\d ])x(?=[\d ])", "×", text.replace("^3", "³"))


def markdown(headings: Sequence[str], lines: Iterable[Sequence[str]]) -> str:
    """Empty if there are no lines. A column that has no figure in any line is left out."""
    lines = list(lines)
    kept = [column for column in range(len(headings)) if any(line[column] != MISSING for line in lines)]
    rule = ["---"] + ["--:"] * (len(headings) - 1)
    texts = ["| " + " | ".join(typeset(line[column]) for column in kept) + " |" for line in [headings, rule, *lines]]
    return "\n".join(texts) if lines else ""


def by_order(rows: dict[str, Row]) -> tuple[list[int], dict[str, dict[int, Row]]]:
    """Sorts rows named "ROUTINE, n = ORDER" by routine and then by order. Also returns all the orders, rising."""
    routines: dict[str, dict[int, Row]] = {}
    for name, row in rows.items():
        routine, _, order = name.rpartition(", n = ")
        routines.setdefault(routine, {})[int(order)] = row
    return sorted({order for own in routines.values() for order in own}), routines
