"""Runs groups of benchmarks, and writes their figures to build/bench."""

import argparse
import contextlib
import functools
import json
import re
import subprocess
import sys
import time
from pathlib import Path

import drivers
import pooling
import programs
import rows
import solves
import starts
from contenders import BUILD, NVBLAS_SETTINGS, SCOPE, SIMULATED, Team, environment, hog, measure, mps, server
from pages import machines, tables
from pages.cells import Group

OUTPUT = BUILD / "bench"
# A server to itself for each, so that an idle contender is not counted as a neighbour.
OWN_SCOPES = {"blasmux": SCOPE, "blasmux-gpu": SCOPE + "-gpu", "blasmux-malloc": SCOPE + "-malloc"}
# These groups' tables have ceilings, which need the node's rates.
WITH_CEILINGS = ("many", "single", "families")


@functools.cache
def software():
    """What the figures record of the machine, beside what bench/ceilings reads from the GPU."""
    script = "import ctypes; f = ctypes.CDLL('libopenblas.so.0').openblas_get_config; f.restype = ctypes.c_char_p; print(f().split()[1].decode())"
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    # In a child, so that no thread of OpenBLAS stays in this process.
    openblas = subprocess.check_output([sys.executable, "-c", script], text=True).strip()
    return {"date": time.strftime("%Y-%m-%d"), "cpu": model[1] if model else "-", "openblas": openblas}


class Bench:
    def __init__(self, row_filter, contender_filter, earlier):
        # Rows have commas in their names, but always before a space.
        self.rows = [text for text in re.split(",(?! )", row_filter.lower()) if text]
        self.contenders = contender_filter.replace(",", " ").split()
        self.path = earlier or OUTPUT / "figures.json"
        self.figures = json.loads(earlier.read_text()) if earlier and earlier.exists() else {}

    def wants_row(self, name):
        return not self.rows or any(text in name.lower() for text in self.rows)

    def wants(self, contender):
        """`blasmux` is a part of its variants' names, so it must match whole, or it could not be chosen alone."""
        return not self.contenders or any(text == contender if text == "blasmux" else text in contender for text in self.contenders)

    def record(self, group, name, results):
        self.figures.setdefault(group, {}).setdefault(name, {}).update(results)
        self.save()

    def save(self):
        self.path.write_text(json.dumps(self.figures))

    def read_node(self):
        """Measures the node's link, copies and kernels. A shared host drifts, so the ceilings use each rate's best reading."""
        probe = subprocess.run([BUILD / "bench/ceilings"], env=environment(""), stdout=subprocess.PIPE, check=False)
        if probe.returncode:
            sys.exit("The benchmarks need a GPU.")
        readings = self.figures.setdefault("readings", [])
        readings.append(json.loads(probe.stdout))
        self.figures["node"] = {key: max(reading[key] for reading in readings) for key in readings[0]} | software()
        self.save()
        print("\n" + "; ".join(map(": ".join, machines.facts(self.figures["node"] | readings[-1]).items())), flush=True)

    def compete(self, group, chosen, contenders, seconds, **settings):
        """Runs the rows with these contenders alive at once, taking turns."""
        chosen = [row for row in chosen if self.wants_row(row.name)]
        contenders = list(filter(self.wants, contenders))
        for shape in dict.fromkeys(row.shape for row in chosen if contenders):
            # MPS lets several processes share a GPU, so a lone process has no use for it.
            present = [name for name in contenders if shape.processes > 1 or not name.endswith("+mps")]
            with contextlib.ExitStack() as stack:
                teams = [stack.enter_context(Team(name, shape, OWN_SCOPES.get(name, SCOPE), **settings)) for name in present]
                try:
                    for row in (row for row in chosen if row.shape == shape and teams):
                        self.record(group, row.name, measure(teams, row.command, seconds))
                except ChildProcessError as error:
                    print(f"{row.name}: {error}", flush=True)
                    if any(name.startswith("blasmux") for name in contenders):
                        raise

    def openblas(self, group, chosen):
        """Leaves out the rows that would take it half a minute."""
        self.compete(group, [row for row in chosen if row.flops * row.shape.processes < 5e12], ["openblas"], 0.1)

    def nvblas(self, group, chosen, seconds):
        """Under `mps`. Its contexts are too large to keep beside the others'."""
        for setting in NVBLAS_SETTINGS:
            for contender in (setting, setting + "+mps"):
                self.compete(group, chosen, [contender], seconds)

    def everyone(self, group, chosen, seconds):
        with mps():
            self.compete(group, chosen, ["blasmux", "blasmux-malloc", "private", "private+mps"], seconds)
            self.nvblas(group, chosen, seconds)
        self.openblas(group, chosen)

    def many(self):
        self.everyone("many", rows.MANY, 0.2)

    def single(self):
        self.everyone("single", rows.SINGLE, 0.12)

    def families(self):
        self.compete("families", rows.FAMILIES, ["blasmux"], 0.15)
        with mps():
            self.nvblas("families", rows.FAMILIES, 0.15)
        self.openblas("families", rows.FAMILIES)
        with server(SCOPE + "-held", BLASMUX_GPU_MEMORY="2G"):
            self.custom("families", rows.HELD.name + ", in 2 GiB", ["blasmux"], rows.ONE, rows.HELD.command, SCOPE + "-held")

    def custom(self, group, name, contenders, shape, command, scope=SCOPE, seconds=0.0):
        for contender in filter(self.wants, contenders if self.wants_row(name) else []):
            with Team(contender, shape, scope) as team:
                self.record(group, name, measure([team], command, seconds))

    def sweep(self):
        small = [row for row in rows.SWEEP if row.m <= 512]
        large = [row for row in rows.SWEEP if row.m > 512]
        self.compete("sweep", small, ["openblas", "blasmux", "blasmux-gpu"], 0.06)
        self.compete("sweep", large, ["blasmux", "blasmux-gpu"], 0.06)
        self.openblas("sweep", large)

    def foreign(self):
        with hog():
            self.compete("foreign", rows.FOREIGN, ["openblas", "blasmux"], 0.15)

    def latency(self):
        def percentiles(edge):
            output = subprocess.check_output([BUILD / "bench/latency", str(edge)], env=environment("blasmux-gpu"))
            return dict(zip(("median", "p99"), map(float, output.split())))

        self.record("latency", "128^3 alone", percentiles(128))
        self.record("latency", "512^3 alone", percentiles(512))
        with Team("blasmux-gpu", rows.ONE) as neighbour:
            neighbour.ask(rows.HELD.command)
            neighbour.tell("go 1.5")
            self.record("latency", "512^3, beside another process's 16384^3", percentiles(512))
            neighbour.listen()
        self.custom("latency", "16 x 2048^3 for 1.2 s", ["blasmux"], rows.SIXTEEN, rows.cube(rows.SIXTEEN, 2048).command, seconds=1.2)

    def programs(self):
        programs.programs(self)

    def starts(self):
        starts.starts(self)

    def solves(self):
        solves.solves(self)

    def lapack(self):
        drivers.lapack(self)

    def drivers(self):
        drivers.drivers(self)

    def gates(self):
        drivers.gates(self)

    def scalapack(self):
        pooling.scalapack(self)


GROUPS = ["programs", "starts", "solves", "scalapack", "many", "single", "families", "sweep", "foreign", "latency",
          "lapack", "drivers", "gates"]
# These groups start their own servers and time the start, which other servers on the GPU would change. So they go first.
COLD_GROUPS = ("programs", "starts", "solves", "scalapack")


def run(bench, group):
    start = time.monotonic()
    getattr(bench, group)()
    if group in WITH_CEILINGS:
        bench.read_node()
    table = tables.of_group(group, Group(bench.figures.get("node", {}), bench.figures.get(group, {})))
    print(f"\n{group} ({time.monotonic() - start:.0f} s)\n\n{table}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=" ".join(GROUPS))
    parser.add_argument("--row", default="", help="only rows whose name holds this text, or one of several: elk,mopac")
    parser.add_argument("--contender", default="", help="the same for contenders; blasmux stands for that one alone")
    parser.add_argument("--add-to", type=Path, metavar="FILE", help="keep the figures in this file, with those that it has: a row's new runs replace only the same contender's")
    options = parser.parse_args()
    for group in set(options.groups) - set(GROUPS):
        parser.error(f"there is no group {group}; choose among {' '.join(GROUPS)}")
    bench = Bench(options.row, options.contender, options.add_to)
    groups = options.groups or GROUPS
    if not SIMULATED or set(groups) & set(WITH_CEILINGS):
        bench.read_node()
    for group in filter(COLD_GROUPS.__contains__, groups):
        run(bench, group)
    warm = [group for group in groups if group not in COLD_GROUPS]
    with contextlib.ExitStack() as stack:
        for scope in OWN_SCOPES.values() if warm else ():
            stack.enter_context(server(scope))
        for group in warm:
            run(bench, group)


if __name__ == "__main__":
    main()
