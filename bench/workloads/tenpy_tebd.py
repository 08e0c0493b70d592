"""tenpy_tebd.py SITES BOND STEPS: TeNPy evolves a Neel state of a spin chain in a tilted field, by TEBD.

The steps are long, so that the bonds soon reach their largest dimension, and the time goes to zgesdd and zgemm.
The result is the entanglement entropy between the chain's halves.
"""

import sys

from tenpy.algorithms.tebd import TEBDEngine
from tenpy.models.spins import SpinChain
from tenpy.networks.mps import MPS

COUPLINGS = {"Jx": 1.0, "Jy": 1.3, "Jz": 2.0, "hx": 1.8, "hz": 1.6}
# These turn off TeNPy's limits on the time step and the truncation error, which such long steps exceed.
UNGUARDED = {"max_delta_t": None, "max_trunc_err": None}


def main(sites: int, bond: int, steps: int) -> None:
    chain = SpinChain({"L": sites, "S": 0.5, "bc_MPS": "finite", "conserve": None, **COUPLINGS})
    state = MPS.from_lat_product_state(chain.lat, [["up"], ["down"]])
    truncation = {"chi_max": bond, "svd_min": 1e-12}
    engine = TEBDEngine(state, chain, {"dt": 1.0, "order": 1, "N_steps": 1, "trunc_params": truncation, **UNGUARDED})
    for _ in range(steps):
        engine.run()
    print("result", state.entanglement_entropy()[sites // 2 - 1])


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
