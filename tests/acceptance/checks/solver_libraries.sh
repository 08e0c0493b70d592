# shellcheck shell=bash
# Pooled ELPA and COSMA calls: both APIs, conda-forge's newer builds, and programs with their default
# solvers. It uses pooling.sh's functions.
# Sourced by tests/acceptance/run, which sets these:
: "${here:?}" "${root:?}" "${blasmux:?}"

solves_make() { make -s -C "$root" BUILD="$BUILD" "$BUILD/tests/elpa_solves_plain"; }

# Creates a conda environment if it is missing, and puts its mpirun and programs first on the PATH.
conda_use() {
    conda_need "$@"
    PATH=$BUILD/$1/bin:$PATH
    export OMPI_MCA_btl=self,sm
}

check_elpa_fortran() {
    need gfortran libelpa-dev libscalapack-openmpi-dev libopenmpi-dev openmpi-bin
    mpifort -I/usr/include/elpa/modules "$here/elpa_calls.f90" -lelpa -lscalapack-openmpi -o calls
    BLASMUX_SCALAPACK=always pooled_ranks 2 ./calls >calls.out
    [ "$(grep -c right calls.out)" = 2 ]
    offloaded elpa_d{,generalized_}eigen{values,vectors}
}

# Debian's ELPA has neither single precision nor OpenMP. Each of these is loaded under its own soname.
check_elpa_newer() {
    need libelpa-dev libscalapack-openmpi-dev
    solves_make
    conda_use elpa 'elpa>=2025.01=mpi_openmpi*'
    local lib=$BUILD/elpa/lib name
    for name in elpa elpa_openmp; do
        "${CC:-cc}" "$BUILD"/obj/tests/{elpa/*,scalapack/{array,job}}.o -L"$lib" -Wl,-rpath,"$lib" -l$name -lscalapack -lm -o solves
        ldd solves | grep "lib$name\.so.* => $lib/"
        OMP_NUM_THREADS=2 OMP_WAIT_POLICY=passive BLASMUX_SCALAPACK=always pooled_ranks 4 ./solves types=sdcz rounds=3
        offloaded elpa_{s,d,c,z}{,generalized_}eigen{values,vectors}
    done
}

# One element is corrupted in the first output of a kernel, then in the second, and so on.
check_elpa_corruption() {
    need libelpa-dev libscalapack-openmpi-dev openmpi-bin
    solves_make
    export BLASMUX_DEVICE=sim BLASMUX_SCALAPACK=always BLASMUX_LOG=info,$PWD/log
    local output=0
    while [ $output = 0 ] || grep -q corrupts log; do
        "$blasmux" stop
        rm -f log
        BLASMUX_SIM=fault=corrupt@$((++output)) pooled_ranks 1 "$BUILD/tests/elpa_solves_plain" size=24 route=any \
            only=zgeneralized_eigenvectors
    done
    [ $output -gt 20 ]
    "$blasmux" report --json "$BLASMUX_REPORT" | grep '"elpa_zgeneralized_eigenvectors".*"inaccurate"'
}

cp2k_run() { # COMMAND...
    python3 -B "$root/bench/silicon.py" 1 50 >silicon.inp
    energies_agree 'ENERGY\| Total FORCE_EVAL' "$@" silicon.inp
}

check_elpa_cp2k() {
    need cp2k cp2k-data openmpi-bin python3
    cp2k_run cp2k.psmp
    offloaded elpa_deigenvectors
}

check_elpa_gpaw() {
    need gpaw gpaw-data openmpi-bin
    energies_agree '^energy' gpaw python "$here/gpaw_silicon.py"
    offloaded elpa_dgeneralized_eigenvectors
}

# conda-forge's CP2K is on MPICH, whose ranks need a core each. It needs a newer glibc than
# Debian 12's, and so runs on conda-forge's glibc.
check_elpa_conda_cp2k() {
    conda_use cp2k 'cp2k>=2026.2=*mpich*' 'sysroot_linux-64>=2.39'
    local glibc=$BUILD/cp2k/x86_64-conda-linux-gnu/sysroot/lib64
    export CP2K_DATA_DIR=$BUILD/cp2k/share/cp2k/data
    # shellcheck disable=SC2317 # energies_agree calls it, in place of pooling.sh's function for Open MPI
    pooled_ranks() { mpiexec -genv LD_PRELOAD "${pooled_preload:?}" -n 2 "${@:2}"; }
    cp2k_run "$glibc/ld-linux-x86-64.so.2" --library-path "$glibc" "$BUILD/cp2k/bin/cp2k.psmp"
    offloaded elpa_deigenvectors cosma_pdgemm
}

# pw.x shares its eigenproblem among four ranks from 200 bands up.
check_elpa_conda_espresso() {
    need quantum-espresso-data
    conda_use qe qe
    export ESPRESSO_PSEUDO=/usr/share/espresso/pseudo
    si2_write 30 208
    energies_agree '^! +total energy' pw.x -in si2.in
    offloaded elpa_zeigenvectors
}

[ -n "${KIT:-}" ] || checks+=(elpa_{fortran,newer,corruption,cp2k,gpaw,conda_cp2k,conda_espresso})
