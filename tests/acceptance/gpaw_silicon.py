"""Silicon in GPAW's basis of atomic orbitals, on four ranks, with ELPA as its eigensolver."""

from ase.build import bulk
from ase.parallel import parprint
from gpaw import GPAW

atoms = bulk("Si", cubic=True)
atoms.rattle(0.02, seed=1)
atoms.calc = GPAW(mode="lcao", basis="dzp", h=0.3, parallel={"sl_default": (2, 2, 16), "use_elpa": True}, txt=None)
parprint("energy", atoms.get_potential_energy())
