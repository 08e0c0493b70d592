"""check.py BUILD RECORD [--record]: checks that a build keeps what a release offered, and opens what it stored.

With --record, it writes the directory RECORD from the build instead. That directory holds:

  surface.txt    One word for each exported symbol, setting with its default, option, reason and JSON field
  installed.txt  One line for each installed file, soname, pkg-config flag, CMake target, and C or Fortran declaration
  reports        The reports of three processes. merged.json is what `blasmux report --json` made of them
  killed.counts  The file that a killed process left, if the release had such files. killed.json is its report
  trace.json     A timeline
"""

import ctypes
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
BUILD, RECORD = (Path(argument).resolve() for argument in sys.argv[1:3])
ENVIRONMENT = {key: value for key, value in os.environ.items() if not key.startswith("BLASMUX_")} | {
    "PATH": f"{BUILD}/bin:{BUILD}/tests:{os.environ['PATH']}",
    "BLASMUX_DEVICE": "sim",
    "BLASMUX_SCOPE": f"compat-{os.getpid()}",
    "BLASMUX_IDLE_EXIT": "20s",
    "OPENBLAS_NUM_THREADS": "1",
}
PREFIX = Path("prefix")  # in the scratch directory
# Each library, and what precedes its symbols in surface.txt.
LIBRARIES = {
    "libblasmux.so.0": "",
    "blasmux/libblas.so.3": "+",
    "libblasmux_preload.so.0": "preload:",
    "libblasmux_scalapack.so.0": "scalapack:",
}
JSON_COMMANDS = ["status", "top --interval 10ms", "topo", "config", "doctor", "explain dgemm 500", "report reports"]
# Seen from a scope without servers, our own scope fills `other_scopes`.
JSON_COMMANDS += [f"{name} --scope compat-{os.getpid()}-empty" for name in ("status", "top --interval 10ms", "stop")]
# A value of each kind that the settings' page names. Every one must still be accepted.
VALUES = """
    MODE=cpu MODE=gpu MODE=repeatable MIN_SIZE=256,trsm=1024,zgemm=128 MIN_SIZE=syevd=5,zheevd=7 MAX_WAIT=50ms
    MAX_WAIT=never TIMEOUT=2min DEVICE=0,GPU-1 DEVICE=sim:4,2 EXCLUSIVE=share EXCLUSIVE=avoid SCOPE=a AUTOSTART=off
    IDLE_EXIT=never STREAMS=32 GPU_MEMORY=1.5GiB PINNED_MEMORY=4M THREADS=64 BORROW_CORES=no TF32=1 LAPACK=false
    CPU_BLAS=libblas.so.3 LOG=info,log REPORT=stderr TRACE=t.json SIM=memory=1G,exclusive,fault=kill@3
    MODE=on MIN_SIZE=2K TIMEOUT=off IDLE_EXIT=1h MAX_WAIT=20us TF32=enabled LOG=on REPORT=on TRACE=on
    SCALAPACK=always SCALAPACK=off SCALAPACK_JOBS=local POOL_MEMORY=8GiB
""".split()


def run(command: str, **settings: str) -> str:
    environment = ENVIRONMENT | {f"BLASMUX_{name}": value for name, value in settings.items()}
    return subprocess.run(command.split(), env=environment, check=True, stdout=subprocess.PIPE, text=True).stdout


def install() -> None:
    """Brings the build and the test programs that we run up to date, and installs the build in PREFIX."""
    build = os.path.relpath(BUILD, ROOT)
    targets = ["install", f"{build}/tests/calls", f"{build}/tests/untaken"]
    subprocess.run(
        ["make", "-s", "-C", ROOT, f"BUILD={build}", "DESTDIR=", f"PREFIX={PREFIX.resolve()}", *targets],
        env=os.environ | {"MAKEFLAGS": f"-j{os.cpu_count()}"},
        check=True,
        stdout=subprocess.DEVNULL,
    )


def c_declarations() -> Iterator[str]:
    """The header's prototypes, as gcc prints them without parameter names, and the values of its constants."""
    header = PREFIX / "include/blasmux.h"
    code = re.sub(r"/\*.*?\*/", "", header.read_text(), flags=re.DOTALL)
    constants = sorted(set(re.findall(r"\bBLASMUX_\w+", code)) - {"BLASMUX_H", "BLASMUX_VERSION"})
    prints = "".join(f'printf("{name} = %ld\\n", (long){name});' for name in constants)
    Path("api.c").write_text(f"#include <stdio.h>\nchar version[] = BLASMUX_VERSION;\nint main(void) {{ {prints} }}\n")
    run(f"gcc -include {header} -aux-info prototypes api.c -o api")
    yield from run("./api").splitlines()
    yield from re.findall(r"blasmux\.h:.* \*/ extern (.*);", Path("prototypes").read_text())


def fortran_declarations() -> Iterator[str]:
    """The module's name and constants, and each interface with the declarations of its arguments."""
    code = re.sub(r"!.*|&\n|\n *import .*", "", (PREFIX / "include/blasmux.f90").read_text())
    yield from re.findall(r"^module \w+|\bblasmux_\w+ = -?\d+", code, re.MULTILINE)
    for interface in re.findall(r"(?ms)^([^\n]*(?:function|subroutine) blasmux_.*?)\n *end ", code):
        yield "; ".join(" ".join(line.split()) for line in interface.splitlines())


def installed() -> Iterator[str]:
    version = run(f"{PREFIX}/bin/blasmux --version").split()[-1]
    for file in PREFIX.rglob("*"):
        name = str(file.relative_to(PREFIX))
        # The manual's pages may be rearranged. Only blasmux itself opens its modules, and some need CUDA to build.
        if not file.is_dir() and not name.startswith(("share/doc/", "lib/blasmux/blasmux-")):
            yield f"file: {name.replace(version, 'VERSION')}"
    for library in LIBRARIES:
        if (PREFIX / "lib" / library).exists():
            sonames = re.findall(r"SONAME +(\S+)", run(f"objdump -p {PREFIX}/lib/{library}"))
            yield from (f"soname: {library} {soname}" for soname in sonames)
    for package in PREFIX.glob("lib/pkgconfig/*.pc"):
        flags = run(f"pkg-config --libs-only-l {package}").split()
        yield from (f"pkg-config: {package.stem} {flag}" for flag in flags)
    for config in PREFIX.glob("lib/cmake/*/*-config.cmake"):
        yield from (f"cmake: {target}" for target in re.findall(r"add_library\((\S+)", config.read_text()))
    yield from (f"c: {declaration}" for declaration in c_declarations())
    yield from (f"fortran: {declaration}" for declaration in fortran_declarations())


def fields(value: Any, path: str) -> Iterator[str]:
    """The place and the type of every value."""
    if isinstance(value, dict):
        for key, member in value.items():
            yield from fields(member, f"{path}.{key}")
    elif isinstance(value, list):
        yield f"{path}[]"
        for element in value:
            yield from fields(element, f"{path}[]")
    else:
        yield f"{path}:{type(value).__name__}"


def calls_make(reports: str, trace: str) -> None:
    run("calls dgemm 30", MODE="gpu", REPORT=reports, TRACE=trace)
    run("calls zheevd 10", MODE="gpu", REPORT=reports)
    run("calls --count 2 dtrsm 20", REPORT=reports)


def report_variants() -> Iterator[str]:
    """The fields that only some reports have: for a routine that is not offloaded, and for a file that is left out."""
    run("untaken dgemv", REPORT="variants")
    for file in Path("variants").iterdir():
        yield from fields(json.loads(file.read_text()), "json:file")
    Path("variants/cut-short.json").write_text("{")
    merging = subprocess.run("blasmux report --json variants".split(), env=ENVIRONMENT, capture_output=True)
    yield from fields(json.loads(merging.stdout), "json:report")
    running = subprocess.run("blasmux run --json calls dgemm 9".split(), env=ENVIRONMENT, capture_output=True)
    yield from fields(json.loads(running.stderr), "json:run")


def json_surface() -> Iterator[str]:
    calls_make("reports", "trace.json")
    for file in Path("reports").iterdir():
        yield from fields(json.loads(file.read_text()), "json:file")
    yield from report_variants()
    yield from fields(json.loads(Path("trace.json").read_text()), "json:trace")
    held = ["calls", "--hold", "dgemm", "9"]
    settings = {"BLASMUX_MODE": "gpu", "BLASMUX_REPORT": "killed"}
    with subprocess.Popen(held, env=ENVIRONMENT | settings, stdout=subprocess.PIPE) as client:
        try:
            assert client.stdout and client.stdout.readline() == b"gpu\n"
            for command in JSON_COMMANDS:
                yield from fields(json.loads(run(f"blasmux {command} --json")), f"json:{command.split()[0]}")
        finally:
            client.kill()  # which leaves its .counts file
    yield from fields(json.loads(run("blasmux stop --json")), "json:stop")


def option_of(setting: str) -> str:
    return "--" + setting.removeprefix("BLASMUX_").lower().replace("_", "-")


def surface() -> Iterator[str]:
    for library, mark in LIBRARIES.items():
        listing = run(f"nm -D --defined-only {PREFIX}/lib/{library}")
        yield from (mark + line.split()[-1] for line in listing.splitlines())
    for setting in json.loads(run("blasmux config --json"))["settings"]:
        yield f"setting:{setting['name']}={setting['default']}"
        run(f"blasmux config {option_of(setting['name'])}={setting['default']}")
    for pair in VALUES:
        name, _, value = pair.partition("=")
        run(f"blasmux config {option_of(name)} {value}")
    for command, synopsis in re.findall(r"^  blasmux (\w+) (.*)", run("blasmux --help"), re.MULTILINE):
        yield from (f"option:{command}{option}" for option in re.findall(r"--\w[\w-]*", synopsis))
    yield from (f"option:blasmuxd{option}" for option in re.findall(r"--\w[\w-]*", run("blasmuxd --help")))
    yield from json_surface()


def reasons_known(names: list[str]) -> set[str]:
    counter = ctypes.CDLL(str(BUILD / "lib/libblasmux.so.0")).blasmux_counter
    counter.restype = ctypes.c_int64
    return {f"reason:{name}" for name in names if counter(name.encode()) >= 0}


def record() -> None:
    # No command lists the reasons, so the library is asked about every one-word string in its sources.
    sources = "".join(file.read_text() for file in ROOT.glob("dispatch/**/*.[ch]"))
    words = sorted(set(surface()) | reasons_known(re.findall(r'"(\w+)"', sources)))
    (RECORD / "reports").mkdir(parents=True, exist_ok=True)
    (RECORD / "surface.txt").write_text(textwrap.fill(" ".join(words), 120, break_on_hyphens=False) + "\n")
    (RECORD / "installed.txt").write_text("".join(f"{line}\n" for line in sorted(installed())))
    for number, file in enumerate(sorted(Path("reports").iterdir())):
        report = re.sub(r'"(host|cpu_library)": ".*"', r'"\1": "recorded"', file.read_text())
        (RECORD / f"reports/{number}.json").write_text(report)
    (RECORD / "merged.json").write_text(run("blasmux report --json reports"))
    (counts,) = Path("killed").glob("*.counts")
    shutil.copyfile(counts, RECORD / "killed.counts")
    (RECORD / "killed.json").write_text(run(f"blasmux report --json {counts}"))
    shutil.copy("trace.json", RECORD)


def holds(new: Any, old: Any) -> bool:
    """Whether the new value says all that the old one did. It may add fields."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return bool(new == old)


def check() -> None:
    released = set((RECORD / "surface.txt").read_text().split())
    reasons = [word.removeprefix("reason:") for word in released if word.startswith("reason:")]
    missing = released - set(surface()) - reasons_known(reasons)
    missing |= set((RECORD / "installed.txt").read_text().splitlines()) - set(installed())
    assert not missing, f"these are gone: {sorted(missing)}"

    shutil.copytree(RECORD / "reports", "old")
    merged = json.loads(run("blasmux report --json old"))
    assert holds(merged, json.loads((RECORD / "merged.json").read_text())), merged
    assert "zheevd" in run("blasmux report old")

    if (RECORD / "killed.json").exists():
        shutil.copy(RECORD / "killed.counts", "old.counts")
        killed = json.loads(run("blasmux report --json old.counts"))
        assert holds(killed, json.loads((RECORD / "killed.json").read_text())), killed

    shutil.copy(RECORD / "trace.json", "old.json")
    before = json.loads(Path("old.json").read_text())
    calls_make("old", "old.json")
    after = json.loads(Path("old.json").read_text())
    assert after[: len(before)] == before and len(after) > len(before), "the old trace was not added to"
    assert json.loads(run("blasmux report --json old"))["gpu_calls"] == 2 * merged["gpu_calls"]
    print("1 passed, 0 failed")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        install()
        try:
            (record if "--record" in sys.argv else check)()
        finally:
            run("blasmux stop")
