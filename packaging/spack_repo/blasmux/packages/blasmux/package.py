"""The recipe for Spack 1.0 and later. It builds the archive of `make dist`."""

from pathlib import Path

from spack.package import depends_on, variant, version
from spack_repo.builtin.build_systems.makefile import MakefilePackage


class Blasmux(MakefilePackage):  # type: ignore[misc]
    """A drop-in BLAS, LAPACK and ScaLAPACK that sends large calls to one server per GPU."""

    url = f"file://{Path.cwd()}/blasmux-0.2.0.tar.gz"
    manual_download = True

    version("0.2.0")

    # blasmux has no kernels of its own, so it needs no cuda_arch.
    variant("cuda", default=True, description="Use NVIDIA GPUs")

    depends_on("c", type="build")
    depends_on("hwloc@2.2:")
    depends_on("cuda@12:13", when="+cuda")
    # OpenBLAS is loaded with dlopen, through the run path that Spack gives a linked dependency.
    depends_on("openblas+shared~ilp64")

    # `make test` would install the system's packages.
    build_time_test_callbacks = ()

    @property
    def build_targets(self) -> "list[str]":
        toolkit = self.spec["cuda"].prefix if self.spec.satisfies("+cuda") else "/none"
        return [f"CUDA_HOME={toolkit}"]

    @property
    def install_targets(self) -> "list[str]":
        return [*self.build_targets, f"PREFIX={self.prefix}", "install"]
