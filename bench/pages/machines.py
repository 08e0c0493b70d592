"""The table of the machines that the groups ran on."""

from typing import Any

from pages.cells import MISSING, Group, markdown

TEXTS = {"date": "Date", "gpu": "GPU", "cpu": "CPU", "cores": "Cores", "cuda": "CUDA", "openblas": "OpenBLAS"}
BYTE_RATES = {
    "up": "Link, to the GPU",
    "down": "Link, from the GPU",
    "both": "Link, each way at once",
    "copy_one": "Copies on one core",
    "copy": "Copies on all cores",
    "together": "Copies on all cores, while the link moves as much",
}


def facts(machine: dict[str, Any]) -> dict[str, str]:
    texts = {title: str(machine.get(key, MISSING)) for key, title in TEXTS.items()}
    rates = {title: f"{machine[key] / 1e9:.1f} GB/s" for key, title in BYTE_RATES.items()}
    return texts | rates | {"DGEMM on data that is on the GPU": f"{machine['d'] / 1e12:.1f} TF/s"}


def machines(groups: dict[str, Group]) -> str:
    """A column for each machine, under the names of its groups."""
    names: dict[tuple[tuple[str, str], ...], list[str]] = {}
    for name, group in groups.items():
        names.setdefault(tuple(facts(group.machine).items()), []).append(f"`{name}`")
    headings = [", ".join(own) if len(names) > 1 else "All groups" for own in names.values()]
    lines = [[cells[0][0], *(value for _, value in cells)] for cells in zip(*names, strict=True)]
    return markdown(["Machine", *headings], lines)
