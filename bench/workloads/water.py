"""Water molecules on a cubic grid at the liquid's density, as lines of an element and its position in angstroms."""

import itertools
import math
import random
from collections.abc import Sequence

SPACING = 3.104
BOND = 0.9572
HALF_ANGLE = math.radians(104.52 / 2)
# The least distance between hydrogens of two molecules. Closer ones make the SCF iterations unlike a liquid's.
LEAST_GAP = 1.8
# Random orientations that are tried for a molecule, until one keeps LEAST_GAP.
MOST_TURNS = 500

Point = Sequence[float]


def hydrogens_turned(oxygen: Point, chance: random.Random) -> list[Point]:
    """A molecule's two hydrogens, with all orientations equally likely."""
    polar = math.acos(chance.uniform(-1, 1))
    azimuth, roll = chance.uniform(0, math.tau), chance.uniform(0, math.tau)
    pair: list[Point] = []
    for angle in (HALF_ANGLE, -HALF_ANGLE):
        x, y = BOND * math.sin(angle) * math.cos(roll), BOND * math.sin(angle) * math.sin(roll)
        x, z = turned(x, BOND * math.cos(angle), polar)
        x, y = turned(x, y, azimuth)
        pair.append([oxygen[0] + x, oxygen[1] + y, oxygen[2] + z])
    return pair


def turned(x: float, y: float, angle: float) -> tuple[float, float]:
    return x * math.cos(angle) - y * math.sin(angle), x * math.sin(angle) + y * math.cos(angle)


def molecules(sites: Sequence[Point], period: float = math.inf) -> list[str]:
    def gap(one: Point, other: Point) -> float:
        return math.hypot(*(math.remainder(a - b, period) for a, b in zip(one, other, strict=True)))

    chance = random.Random(1)
    placed: list[Point] = []
    lines = []
    for site in sites:
        oxygen = [SPACING * index for index in site]
        neighbours = [hydrogen for hydrogen in placed if gap(hydrogen, oxygen) < BOND + LEAST_GAP]
        for _ in range(MOST_TURNS):
            pair = hydrogens_turned(oxygen, chance)
            if all(gap(own, other) > LEAST_GAP for own in pair for other in neighbours):
                break
        placed += pair
        for element, (x, y, z) in zip("OHH", [oxygen, *pair], strict=True):
            lines.append(f"{element} {x:.5f} {y:.5f} {z:.5f}")
    return lines


def droplet(count: int) -> list[str]:
    """`count` molecules, on the grid sites nearest to the origin."""
    reach = math.ceil(count ** (1 / 3))
    sites = sorted(itertools.product(range(-reach, reach + 1), repeat=3), key=lambda site: sum(i * i for i in site))
    return molecules(sites[:count])


def cube(side: int) -> list[str]:
    """A periodic box, with `side` molecules along each edge."""
    return molecules(list(itertools.product([index + 0.5 for index in range(side)], repeat=3)), side * SPACING)
