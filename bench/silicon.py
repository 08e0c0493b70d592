"""silicon.py CELLS STEPS [SOLVER]: writes a CP2K input for a cube of diamond silicon, with 8 atoms in each cell."""

import itertools
import math
import sys
from collections.abc import Sequence

CELL_ANGSTROMS = 5.43
Section = dict[str, "str | int | list[str] | Section"]


def positions(cells: Sequence[int]) -> list[list[float]]:
    """The atoms' positions in angstroms. `cells` has the number of cells along each axis.

    The atoms are on a grid of quarter cells, moved a little so that no eigenvalue is repeated.
    """
    grid = itertools.product(*(range(4 * count) for count in cells))
    sites = [(x, y, z) for x, y, z in grid if x % 2 == y % 2 == z % 2 and (x + y + z) % 4 in (0, 3)]
    return [
        [CELL_ANGSTROMS * at / 4 + 0.02 * math.sin((3 * number + axis) ** 2) for axis, at in enumerate(site)]
        for number, site in enumerate(sites)
    ]


def atoms(cells: Sequence[int]) -> list[str]:
    return ["Si " + " ".join(f"{length:.6f}" for length in place) for place in positions(cells)]


def render(section: Section) -> list[str]:
    lines = []
    for name, value in section.items():
        if isinstance(value, dict | list):
            lines += [f"&{name}", *(render(value) if isinstance(value, dict) else value), "&END"]
        else:
            lines.append(f"{name} {value}")
    return lines


def text(cells: int, steps: int, solver: str = "") -> str:
    """`solver` is CP2K's PREFERRED_DIAG_LIBRARY, such as SL for ScaLAPACK. If it is empty, CP2K uses its default."""
    method: Section = {
        "BASIS_SET_FILE_NAME": "GTH_BASIS_SETS",
        "POTENTIAL_FILE_NAME": "GTH_POTENTIALS",
        "MGRID": {"CUTOFF": 100},
        "SCF": {"MAX_SCF": steps, "PRINT": {"RESTART OFF": {}}},
        "XC": {"XC_FUNCTIONAL PADE": {}},
    }
    crystal: Section = {
        "CELL": {"ABC": " ".join([f"{CELL_ANGSTROMS * cells:.2f}"] * 3)},
        "COORD": atoms([cells] * 3),
        "KIND Si": {"BASIS_SET": "DZVP-GTH", "POTENTIAL": "GTH-PADE-q4"},
    }
    run: Section = {"PROJECT": "silicon", "RUN_TYPE": "ENERGY", "PRINT_LEVEL": "LOW"}
    if solver:
        run["PREFERRED_DIAG_LIBRARY"] = solver
    return "\n".join(render({"GLOBAL": run, "FORCE_EVAL": {"DFT": method, "SUBSYS": crystal}})) + "\n"


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    sys.stdout.write(text(int(sys.argv[1]), int(sys.argv[2]), *sys.argv[3:]))
