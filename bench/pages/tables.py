"""Every table, under the name by which a page asks for it."""

from collections.abc import Callable
from typing import NamedTuple

from pages import jobs, products, routines
from pages.cells import Group


class Table(NamedTuple):
    group: str
    write: Callable[[Group], str]
    needs_whole_group: bool = False  # then `make bench`, which can be narrowed, does not print it


TABLES = {
    "programs": Table("programs", jobs.programs),
    "headline": Table("programs", jobs.headline, needs_whole_group=True),
    "short scripts": Table("starts", jobs.short_scripts),
    "first call": Table("starts", jobs.first_call),
    "small calls": Table("starts", jobs.small_calls),
    "solves": Table("solves", routines.solves),
    "shared solve": Table("solves", routines.shared_solve),
    "scalapack": Table("scalapack", routines.scalapack),
    "drivers": Table("drivers", routines.drivers),
    "lapack": Table("lapack", routines.lapack),
    "gates": Table("gates", routines.gates),
    "many": Table("many", products.rates_and_ceilings),
    "single": Table("single", products.rates_and_ceilings),
    "families": Table("families", products.rates_and_ceilings),
    "sweep": Table("sweep", products.rates),
    "sweep losses": Table("sweep", products.sweep_losses, needs_whole_group=True),
    "foreign": Table("foreign", products.rates),
    "latency": Table("latency", products.latency),
    "fairness": Table("latency", products.fairness),
}


def of_group(name: str, group: Group) -> str:
    """What `make bench` prints after a group."""
    own = [table for table in TABLES.values() if table.group == name and not table.needs_whole_group]
    return "\n\n".join(filter(None, (table.write(group) for table in own))) if group.rows else "Nothing was selected."
