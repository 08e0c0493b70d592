"""The jobs of the group `programs`: what each needs, how it is started, and where its result is."""

import functools
import math
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

import silicon
from contenders import BUILD
from launch import CORES, SMALL, mpirun
from workloads import inputs

WORKLOADS = Path(__file__).resolve().parent / "workloads"
# One folder with all the data files, for a machine that does not have them in Debian's places.
DATA = os.environ.get("BENCH_DATA")
NUMBER = r"(-?\d+\.\d*(?:[eE][-+]?\d+)?)"
PACKAGES = {
    "mpirun": "Debian: openmpi-bin",
    "cp2k.psmp": "Debian: cp2k",
    "pw.x": "Debian: quantum-espresso",
    "elk-lapw": "Debian: elk-lapw",
    "mopac": "Debian: mopac",
    "dftb+": "conda-forge: dftbplus",
    "mumps_laplace": "Debian: libmumps-dev, and then make bench-programs",
    "numpy": "PyPI: numpy",
    "scipy.linalg": "PyPI: scipy",
    "sklearn.kernel_ridge": "PyPI: scikit-learn",
    "tenpy": "PyPI: physics-tenpy",
    "mpi4py": "PyPI: mpi4py",
}

Size = TypeVar("Size")


@dataclass(frozen=True)
class DataFile:
    name: str
    debian_path: str
    package: str

    def path(self) -> Path:
        return Path(DATA, self.name) if DATA else Path(self.debian_path)


@dataclass(frozen=True)
class Job:
    title: str
    command: list[str]
    ranks: int = 0  # 0 if it does not use MPI
    # OpenMP and BLAS threads in each process. A job that sets this also gets large stacks, as Fortran programs need.
    # 0 leaves both at their defaults, as for a script.
    threads: int = 0
    modules: tuple[str, ...] = ()
    data: tuple[DataFile, ...] = ()
    inputs: dict[str, Callable[[], str]] = field(default_factory=dict)
    result_file: str = "output"
    result_pattern: str = f"^result {NUMBER}"  # its last match counts
    tolerance: float = 1e-9  # relative to the CPU's result

    def name(self) -> str:
        return self.title + f", {self.ranks} ranks" * bool(self.ranks) + ", small" * SMALL

    def program(self) -> str | None:
        return shutil.which(self.command[0], path=f"{BUILD / 'bench'}:{os.environ.get('PATH', '')}")

    def command_line(self) -> list[str]:
        # Open MPI would bind all of a rank's threads to one core.
        launcher = mpirun(self.ranks, *["--bind-to", "none"] * (self.threads > 1)) if self.ranks else []
        return [*launcher, os.path.abspath(self.program() or self.command[0]), *self.command[1:]]

    def missing(self) -> list[str]:
        """What this machine lacks, each with the package that has it."""
        names = [] if self.program() else [self.command[0]]
        names += ["mpirun"] if self.ranks and not shutil.which("mpirun") else []
        names += [module for module in self.modules if not imports(module)]
        files = [f"{file.path()} (Debian: {file.package})" for file in self.data if not file.path().exists()]
        return [f"{name} ({PACKAGES[name]})" for name in names] + files


@functools.cache
def imports(module: str) -> bool:
    """Whether the module can be imported. Trying also puts its files in the page cache, before any timed run."""
    return subprocess.call([sys.executable, "-c", f"import {module}"], stderr=subprocess.DEVNULL) == 0


def can_run(job: Job) -> bool:
    missing = job.missing()
    if missing:
        print(f"{job.name()} is left out. It needs {' and '.join(missing)}.", flush=True)
    return not missing


def sized(full: Size, small: Size) -> Size:
    return small if SMALL else full


def script(name: str, *arguments: object) -> list[str]:
    return [sys.executable, str(WORKLOADS / name), *map(str, arguments)]


def cp2k(method: str, text: Callable[[], str]) -> Job:
    return Job(
        f"CP2K with {method}",
        ["cp2k.psmp", "job.inp"],
        ranks=CORES,
        threads=1,
        data=tuple(
            DataFile(name, f"/usr/share/cp2k/{name}", "cp2k-data") for name in ("GTH_BASIS_SETS", "GTH_POTENTIALS")
        ),
        inputs={"job.inp": text},
        result_pattern=rf"ENERGY\| Total FORCE_EVAL.* {NUMBER}",
    )


MUMPS_RANKS = min(4, CORES)
JOBS = [
    Job(
        "DFTB+",
        ["dftb+"],
        threads=CORES,
        data=tuple(
            DataFile(f"{a}-{b}.skf", f"/usr/share/cp2k/DFTB/scc/{(a + b).lower()}.spl", "cp2k-data")
            for a in "HO"
            for b in "HO"
        ),
        inputs={"dftb_in.hsd": lambda: inputs.dftb(sized(500, 80))},
        result_pattern=f"^Total Energy: +{NUMBER}",
    ),
    Job(
        "MOPAC",
        ["mopac", "job.mop"],
        threads=CORES,
        inputs={"job.mop": lambda: inputs.mopac(sized(300, 50))},
        result_file="job.out",
        result_pattern=f"FINAL HEAT OF FORMATION = +{NUMBER}",
        tolerance=1e-8,  # it prints only nine or ten digits
    ),
    Job("MUMPS", ["mumps_laplace", sized("80", "30")], ranks=MUMPS_RANKS, threads=CORES // MUMPS_RANKS),
    Job(
        "Elk",
        ["elk-lapw"],
        ranks=CORES,
        threads=1,
        data=(DataFile("Si.in", "/usr/share/elk-lapw/species/Si.in", "elk-lapw"),),
        inputs={"elk.in": lambda: inputs.elk(sized((2, 1, 1), (1, 1, 1)), sized((1, 4, 4), (2, 1, 1)))},
        result_file="TOTENERGY.OUT",
        result_pattern=NUMBER,
    ),
    Job(
        "Quantum ESPRESSO",
        ["pw.x", "-nk", str(math.gcd(8, CORES)), "-in", "job.in"],
        ranks=CORES,
        threads=1,
        data=(DataFile("Si.pz-vbc.UPF", "/usr/share/espresso/pseudo/Si.pz-vbc.UPF", "quantum-espresso-data"),),
        inputs={"job.in": lambda: inputs.espresso(sized((2, 2, 2), (2, 1, 1)), sized((2, 2, 2), (2, 1, 1)))},
        result_pattern=f"total energy += +{NUMBER}",
        tolerance=1e-8,  # its eigensolver is iterative, and stops early in the first SCF steps
    ),
    cp2k("OT", lambda: inputs.cp2k_water(sized(5, 2), sized(6, 2))),
    cp2k("ELPA", lambda: silicon.text(sized(4, 1), sized(3, 1))),
    Job("Exact diagonalisation", script("ed_mbl.py", *sized((14, 5), (10, 2))), modules=("numpy",)),
    Job(
        "Kalman filter",
        script("enkf.py", *sized((20000, 4000, 500, 8), (1500, 300, 200, 2))),
        modules=("scipy.linalg",),
    ),
    Job("Grid search", script("sk_grid.py", sized(8000, 400), CORES), modules=("sklearn.kernel_ridge",)),
    Job("TEBD", script("tenpy_tebd.py", *sized((20, 512, 8), (16, 128, 5))), modules=("tenpy",)),
]
