"""Rewrites the tables and charts of the README and the docs from the figures in bench/figures.

A page asks for a table with the lines `<!-- table: NAME -->` and `<!-- end -->`, and gets it between them.
"""

import argparse
import json
import re
import sys
from pathlib import Path
from typing import Any

from pages import gains_chart, machines, sweep_chart, tables
from pages.cells import Group

ROOT = Path(__file__).resolve().parent.parent
FIGURES = ROOT / "bench/figures"
PAGES = ("README.md", "docs/performance.md")
CHARTS = {"docs/chart.svg": gains_chart.draw, "docs/sweep.svg": sweep_chart.draw}
BLOCK = re.compile(r"^(<!-- table: ([^\n]*) -->\n).*?(?=^<!-- end -->$)", re.MULTILINE | re.DOTALL)
GROUPS = list(dict.fromkeys(table.group for table in tables.TABLES.values()))
BAD_CELL = re.compile(r".*\b(FAILED|WRONG|NOT ON THE GPU)\b.*")


def rounded(value: Any) -> Any:
    """Five digits of each measurement. A program's own result stays whole, since it is compared more closely."""
    if isinstance(value, dict):
        return {key: item if key == "result" else rounded(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(rounded, value))
    return float(f"{value:.5g}") if isinstance(value, float) else value


def group_text(group: Group) -> str:
    """JSON with a line for each row, so that a diff shows which were measured again."""
    rows = ",\n".join(f"    {json.dumps(name)}: {json.dumps(row)}" for name, row in group.rows.items())
    return f'{{\n  "machine": {json.dumps(group.machine)},\n  "rows": {{\n{rows}\n  }}\n}}\n'


def committed_groups() -> dict[str, Group]:
    paths = (FIGURES / f"{name}.json" for name in GROUPS)
    return {path.stem: Group(**json.loads(path.read_text())) for path in paths if path.exists()}


def groups_replace(groups: dict[str, Group], run: Path) -> None:
    """Takes the groups that a run of `make bench` has. It refuses a group with a failed row, or with too few rows."""
    measured = rounded(json.loads(run.read_text()))
    for name in filter(measured.__contains__, GROUPS):
        group = Group(measured["node"], measured[name])
        if bad := BAD_CELL.search(tables.of_group(name, group)):
            sys.exit(f"{run} has a bad row in the group {name}, so nothing was changed:\n{bad[0]}")
        if lacking := [row for row in (groups[name].rows if name in groups else ()) if row not in group.rows]:
            sys.exit(f'{run} lacks the row "{lacking[0]}". If that is meant, remove bench/figures/{name}.json first.')
        groups[name] = group


def table_text(name: str, groups: dict[str, Group]) -> str:
    if name == "machines":
        return machines.machines(groups)
    if name not in tables.TABLES:
        sys.exit(f'A page asks for the table "{name}". There are: machines, {", ".join(tables.TABLES)}.')
    return tables.TABLES[name].write(groups[tables.TABLES[name].group])


def files_make(groups: dict[str, Group]) -> dict[Path, str]:
    files = {FIGURES / f"{name}.json": group_text(group) for name, group in groups.items()}
    for page in PAGES:
        text = (ROOT / page).read_text("utf-8")
        # Markdown needs a blank line between a table and the comment after it.
        files[ROOT / page] = BLOCK.sub(lambda block: f"{block[1]}\n{table_text(block[2], groups)}\n\n", text)
    return files | {ROOT / name: draw(groups) for name, draw in CHARTS.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", nargs="?", type=Path, help="a figures.json of `make bench`, with groups to take in")
    parser.add_argument("--check", action="store_true", help="change nothing, and fail if a file is out of date")
    options = parser.parse_args()
    try:
        groups = committed_groups()
        if options.run:
            groups_replace(groups, options.run)
        files = files_make(groups)
    except (OSError, json.JSONDecodeError) as error:
        sys.exit(f"The figures cannot be read: {error}")
    except KeyError as error:
        sys.exit(f"The figures lack {error}, so nothing was changed. Measure whole groups, with every contender.")
    stale = [path for path, text in files.items() if not path.exists() or path.read_text("utf-8") != text]
    if options.check and stale:
        sys.exit(f"Not made from the figures: {', '.join(path.name for path in stale)}. Run make figures.")
    for path in stale:
        path.write_text(files[path], "utf-8")
        print("Wrote", path.relative_to(ROOT))


if __name__ == "__main__":
    main()
