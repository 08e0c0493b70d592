"""Input files for the chemistry programs. Where a program allows it, they stop after a few SCF steps."""

from collections.abc import Iterable, Sequence

import silicon

from workloads import water

BOHR_ANGSTROMS = 0.529177


def words(values: Iterable[float]) -> str:
    return " ".join(f"{value:.8g}" for value in values)


def text(lines: Iterable[str]) -> str:
    return "".join(line + "\n" for line in lines)


def lattice(cells: Sequence[int], edge: float) -> list[str]:
    return [words(edge * count * (axis == own) for axis in range(3)) for own, count in enumerate(cells)]


def dftb(molecules: int) -> str:
    """Self-consistent charges of a droplet."""
    atoms = water.droplet(molecules)
    method = [
        "Scc = Yes",
        "MaxSccIterations = 8",
        "ConvergentSccOnly = No",
        *("MaxAngularMomentum {", 'H = "s"', 'O = "p"', "}"),
        *("SlaterKosterFiles = Type2FileNames {", 'Separator = "-"', 'Suffix = ".skf"', "}"),
    ]
    return text(
        ["Geometry = xyzFormat {", str(len(atoms)), "droplet", *atoms, "}", "Hamiltonian = DFTB {", *method, "}"]
    )


def mopac(molecules: int) -> str:
    """The PM7 energy of a droplet."""
    return text(["PM7 1SCF GEO-OK", "droplet", "", *water.droplet(molecules)])


def elk(cells: Sequence[int], k_points: Sequence[int]) -> str:
    """All-electron silicon, on a shifted grid of k-points."""
    atoms = [
        words(length / (silicon.CELL_ANGSTROMS * count) % 1 for length, count in zip(place, cells, strict=True))
        for place in silicon.positions(cells)
    ]
    blocks = {
        "tasks": ["0"],
        "maxscl": ["2"],
        "ngridk": [words(k_points)],
        "vkloff": ["0.5 0.5 0.5"],
        "avec": lattice(cells, silicon.CELL_ANGSTROMS / BOHR_ANGSTROMS),
        "sppath": ["'./'"],
        "atoms": ["1", "'Si.in'", str(len(atoms)), *(f"{atom} 0 0 0" for atom in atoms)],
    }
    return text(text([name, *lines]) for name, lines in blocks.items())


def espresso(cells: Sequence[int], k_points: Sequence[int]) -> str:
    """Silicon in plane waves."""
    atoms = silicon.atoms(cells)
    return text(
        [
            "&control calculation='scf', pseudo_dir='./', disk_io='none' /",
            f"&system ibrav=0, ntyp=1, nat={len(atoms)}, ecutwfc=20 /",
            "&electrons electron_maxstep=3, scf_must_converge=.false. /",
            *("ATOMIC_SPECIES", "Si 28.086 Si.pz-vbc.UPF"),
            *("CELL_PARAMETERS angstrom", *lattice(cells, silicon.CELL_ANGSTROMS)),
            *("ATOMIC_POSITIONS angstrom", *atoms),
            *("K_POINTS automatic", f"{words(k_points)} 0 0 0"),
        ]
    )


def cp2k_water(side: int, steps: int) -> str:
    """A box of water by orbital transformation, which multiplies small blocks instead of diagonalising."""
    minimiser: silicon.Section = {"MINIMIZER": "DIIS", "PRECONDITIONER": "FULL_SINGLE_INVERSE"}
    method: silicon.Section = {
        "BASIS_SET_FILE_NAME": "GTH_BASIS_SETS",
        "POTENTIAL_FILE_NAME": "GTH_POTENTIALS",
        "MGRID": {"CUTOFF": 280, "REL_CUTOFF": 30},
        "SCF": {"MAX_SCF": steps, "EPS_SCF": "1e-6", "OT": minimiser, "PRINT": {"RESTART OFF": {}}},
        "XC": {"XC_FUNCTIONAL PBE": {}},
    }
    box: silicon.Section = {
        "CELL": {"ABC": words([side * water.SPACING] * 3)},
        "COORD": water.cube(side),
        "KIND H": {"BASIS_SET": "TZV2P-GTH", "POTENTIAL": "GTH-PBE-q1"},
        "KIND O": {"BASIS_SET": "TZV2P-GTH", "POTENTIAL": "GTH-PBE-q6"},
    }
    run: silicon.Section = {"PROJECT": "water", "RUN_TYPE": "ENERGY", "PRINT_LEVEL": "LOW"}
    return text(silicon.render({"GLOBAL": run, "FORCE_EVAL": {"DFT": method, "SUBSYS": box}}))
