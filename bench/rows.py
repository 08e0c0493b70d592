"""What is measured, and the most that a node could do on it."""

from typing import NamedTuple


class Shape(NamedTuple):
    processes: int
    threads: int = 1
    bound: str = ""  # "core": to one core; "cpuset": and it may use no other


class Row(NamedTuple):
    shape: Shape
    m: int
    n: int
    k: int
    routine: str = "dgemm"
    flags: str = "NN"
    beta: int = 0

    @property
    def name(self):
        size = f"{self.m}^3" if self.m == self.n == self.k else f"{self.m}x{self.n}x{self.k}"
        words = [f"{self.shape.processes} x {size}"]
        words += [self.routine] * (self.routine != "dgemm") + [self.flags] * (self.flags == "CN")
        words += ["beta 1"] * self.beta + [f"{self.shape.threads} threads"] * (self.shape.threads > 1)
        words += {"": [], "core": ["bound to a core"], "cpuset": ["held to a core"]}[self.shape.bound]
        return ", ".join(words)

    @property
    def command(self):
        return f"row {self.routine} {self.flags} {self.m} {self.n} {self.k} {self.beta}"

    @property
    def flops(self):
        half = self.routine[1:] in ("syrk", "trmm", "trsm")
        return (8 if self.routine[0] == "z" else 2) * self.m * self.n * self.k / (1 + half)

    def ceiling(self, node):
        """The flops per second that the link, the kernel or the host's copies allow, whichever is least."""
        m, n, k = self.m, self.n, self.k
        inward, outward = {
            "gemm": (m * k + k * n, m * n),
            "symm": (k * k / 2 + m * n, m * n),
            "syrk": (n * k, n * n / 2),
            "syr2k": (2 * n * k, n * n / 2),
        }.get(self.routine[1:], (k * k / 2 + m * n, m * n))
        size = {"s": 4, "d": 8, "z": 16}[self.routine[0]]
        inward, outward = inward * size, outward * size
        both = min(inward, outward)
        link = both / node["both"] + (inward - both) / node["up"] + (outward - both) / node["down"]
        return self.flops / max(link, self.flops / node[self.routine[0]], (inward + outward) / node["copy"])


def cube(shape, edge, routine="dgemm", flags="NN"):
    return Row(shape, edge, edge, edge, routine, flags)


ONE, FOUR, SIXTEEN = Shape(1), Shape(4), Shape(16)

MANY = [
    *(cube(SIXTEEN, edge) for edge in (4096, 2048, 512, 256, 128)),
    Row(SIXTEEN, 4096, 4096, 256, beta=1),
    Row(SIXTEEN, 4660, 128, 256, "zgemm"),
    Row(SIXTEEN, 128, 256, 4660, "zgemm", "CN"),
]
SINGLE = [
    cube(ONE, 4096, "sgemm"),
    *(cube(ONE, edge) for edge in (16384, 8192, 4096, 2048, 1024, 512)),
    Row(ONE, 16384, 16384, 512, beta=1),
    cube(Shape(1, bound="core"), 4096),
    cube(Shape(1, bound="cpuset"), 4096),
    cube(Shape(1, threads=16), 2048),
]
FAMILIES = [
    cube(shape, 4096, routine, flags)
    for shape in (ONE, SIXTEEN)
    for routine, flags in (("dsymm", "LL"), ("dsyrk", "LN"), ("dsyr2k", "LN"), ("dtrmm", "LLN"), ("dtrsm", "LLN"))
]
SWEEP = [
    cube(shape, edge)
    for shape in (ONE, FOUR, SIXTEEN)
    for edge in (8, 32, 128, 192, 256, 512, 1024, 2048)
]
FOREIGN = [cube(shape, edge) for shape in (ONE, SIXTEEN) for edge in (256, 512, 2048)]
HELD = cube(ONE, 16384)
BY_NAME = {row.name: row for row in MANY + SINGLE + FAMILIES + SWEEP} | {HELD.name + ", in 2 GiB": HELD}
