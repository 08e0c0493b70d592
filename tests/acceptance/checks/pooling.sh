# shellcheck shell=bash
# Pooled ScaLAPACK calls: ScaLAPACK's own testers, whole programs, another MPI, and two hosts.
# Sourced by tests/acceptance/run, which sets these:
: "${root:?}" "${system:?}" "${blasmux:?}"

pooled_preload=$BUILD/lib/libblasmux_scalapack.so
pooled_ranks() { OMPI_MCA_mpi_yield_when_idle=1 MPIEXEC_TIMEOUT=${LIMIT_SECONDS:-300} preload=$pooled_preload ranks "$@"; }

# Runs a tester in the current directory, with every call pooled whatever its size. Its output is in TESTER.out.
tester_run() {
    local tester=$testers/$1
    [ -e "$tester" ] || tester=$testers/PBLAS/$1
    mkdir "$1.dir"
    # Ranks that start at the same moment as another job's may race for its session directory.
    (cd "$1.dir" && ln -s ../*.dat . && TMPDIR=$PWD BLASMUX_SCALAPACK=always pooled_ranks 4 "$tester") >"$1.out" 2>&1 ||
        { tail "$1.out"; return 1; }
}

tester_counted() {
    tester_run "$1" && grep -qE '[1-9][0-9]* tests completed and passed' "$1.out" &&
        grep -qE ' 0 tests completed and failed' "$1.out" && return
    echo "$1:"
    grep -iE -m 9 'fail' "$1.out"
    return 1
}

# The testers of p?syevr and p?heevr never set VL and VU for their first subtest, and then require them
# to equal a copy. Where the stack holds a NaN that fails, in about 1 run of 40 without blasmux too. So a
# run is made again if only that subtest has failed, with residuals under its threshold of 80 and no other
# complaint. One run must pass whole.
evr_tester_counted() {
    for _ in 1 2; do
        tester_counted "$1" && return
        awk '/ FAILED/ { failed++; other += $NF != "FAILED" || !($9 + 0 < 80 && $10 + 0 < 80) || /NaN|Inf/ }
            /^Finished/ { in_tests = 0 }
            in_tests && NF && !/ (PASSED|FAILED)|TEST [0-9]|End of tests|VL or VU altered/ { other++ }
            /^ -----/ { in_tests = 1 }
            END { exit !(failed && !other) }' "$1.out" || return
        rm -r "$1.dir"
    done
    tester_counted "$1"
}

testers_prepare() {
    need scalapack-mpi-test openmpi-bin
    testers=$system/scalapack/openmpi-tests
    [ -z "${KIT:-}" ] || testers=$KIT/scalapack
    find "$testers/" -maxdepth 2 -name '*.dat' -exec cp {} . \;
    # With or without blasmux, ScaLAPACK 2.2.1 can hang in its estimates of errors.
    sed -i '/Iter\. Ref/s/^T/F/' LU.dat LLT.dat
}

pblas_test() {
    tester_run "$1pb3tst" &&
        awk '/^ *\| +P[SDCZ]/ { passed += $4; failed += $5 } END { exit !(passed && !failed) }' "$1pb3tst.out"
}
linear_test() { tester_counted "x$1lu" && tester_counted "x$1llt" && tester_counted "x$1inv"; }
eigen_test() {
    tester_counted "x$1sep" && tester_counted "x$1gsep" || return
    if [[ $1 = [cz] ]]; then
        evr_tester_counted "x$1heevr"
    else
        evr_tester_counted "x$1syevr" && tester_run "x$1svd" && grep -q Passed "x$1svd.out" && ! grep Failed "x$1svd.out"
    fi
}

check_pooled_pblas() {
    testers_prepare
    each_precision pblas_test
    offloaded p{s,d,c,z}{gemm,symm,syrk,syr2k,trmm,trsm} p{c,z}{hemm,herk,her2k}
}

check_pooled_linear() {
    testers_prepare
    each_precision linear_test
    offloaded p{s,d,c,z}{getrf,getrs,getri,potrf,potrs,potri,trtri}
}

check_pooled_eigen() {
    testers_prepare
    each_precision eigen_test
    offloaded p{s,d}{syev,syevd,syevr,syevx,sygvx,gesvd} p{c,z}{heevd,heevr,heevx,hegvx}
}

# energies_agree PATTERN COMMAND...: runs the command on the CPU and then pooled. The energy at the end of
# the line that matches PATTERN must agree within 1e-7.
energies_agree() {
    local pattern=$1
    shift
    BLASMUX_MODE=cpu BLASMUX_REPORT=off pooled_ranks 4 "$@" >cpu.out
    BLASMUX_SCALAPACK=always pooled_ranks 4 "$@" >pooled.out
    grep -hE "$pattern" cpu.out pooled.out | sed 's/ Ry$//' |
        awk '{ print "total energy", energy[NR] = $NF } END { exit !(NR == 2 && (energy[1] - energy[2]) ^ 2 < 1e-14) }'
}

si2_write() { # CUTOFF BANDS
    cat >si2.in <<INPUT
&control disk_io='none' /
&system ibrav=2, celldm(1)=10.2, nat=2, ntyp=1, ecutwfc=$1, nbnd=$2 /
&electrons conv_thr=1d-10 /
ATOMIC_SPECIES
Si 28.086 Si.pz-vbc.UPF
ATOMIC_POSITIONS alat
Si 0.00 0.00 0.00
Si 0.26 0.25 0.24
K_POINTS tpiba
1
0.25 0.25 0.25 1
INPUT
}

check_pooled_espresso() {
    need quantum-espresso quantum-espresso-data openmpi-bin
    export ESPRESSO_PSEUDO=${ESPRESSO_PSEUDO:-/usr/share/espresso/pseudo}
    si2_write 16 16
    energies_agree '^! +total energy' pw.x -ndiag 4 -in si2.in
    offloaded pzheevd pzpotrf pztrtri
}

check_pooled_cp2k() {
    need cp2k cp2k-data openmpi-bin python3
    python3 -B "$root/bench/silicon.py" 1 3 SL >silicon.inp
    energies_agree 'ENERGY\| Total FORCE_EVAL' cp2k.psmp silicon.inp
    offloaded pd{syevd,potrf,trsm}
}

layouts_make() { make -s -C "$root" BUILD="$BUILD" "$BUILD/tests/layouts_plain"; }

# conda-forge's ScaLAPACK, on MPICH.
check_pooled_mpich() {
    local prefix=$BUILD/mpich
    conda_need mpich scalapack mpich
    layouts_make
    "${CC:-cc}" "$BUILD"/obj/tests/scalapack/*.o -L"$prefix/lib" -Wl,-rpath,"$prefix/lib" -lscalapack -lm -o layouts
    ldd layouts | grep "libmpi\..* => $prefix/"
    BLASMUX_SCALAPACK=always "$blasmux" run -- "$prefix/bin/mpiexec" -n 2 ./layouts rounds=4 2>summary
    offloaded 'p.'{gemm,trsm,gesv,potri,gesvd,..evd,..gvx}
}

# Run this under unshare. It makes two hosts out of network namespaces, joins them by a veth pair, and
# writes the script `remote`, which stands in for ssh.
hosts_join() {
    set -e
    mount -t tmpfs none /run
    for host in 1 2; do ip netns add "10.0.0.$host"; done
    ip link add cable netns 10.0.0.1 type veth peer name cable netns 10.0.0.2
    for host in 10.0.0.{1,2}; do
        ip -n "$host" address add "$host/24" dev cable
        ip -n "$host" link set cable up
        ip -n "$host" link set lo up
    done
    # Like ssh, `remote` drops the environment.
    cat >remote <<'SCRIPT'
#!/bin/sh
host=$1; shift
exec ip netns exec $host unshare --uts env -i HOME="$HOME" PATH="$PATH" sh -c "hostname host${host##*.}; $*"
SCRIPT
    chmod +x remote
}

hosts_run() {
    hosts_join
    local first=(ip netns exec 10.0.0.1) job=(mpirun --allow-run-as-root --timeout 120 --bind-to none
        --mca plm_rsh_agent "$PWD/remote" --mca mpi_yield_when_idle 1 --mca btl 'self,vader,tcp'
        --host '10.0.0.1:2,10.0.0.2:2' -n 4 "$1" grids=whole size=300 cornered=1)
    export BLASMUX_MIN_SIZE=256 BLASMUX_IDLE_EXIT=1s
    "${first[@]}" "$2" run -- "${job[@]}" only=pdgemm,pdpotrf route=unconfirmed
    "${first[@]}" "$2" run --scalapack -- "${job[@]}" only=pdgemm,pdpotrf route=nodes
    "${first[@]}" "$2" run --scalapack -- "${job[@]}" only=pdsyevd,psgesvd route=gpu
}

check_pooled_hosts() {
    need libscalapack-openmpi-dev openmpi-bin iproute2
    layouts_make
    export -f hosts_join hosts_run
    unshare --map-root-user --mount --net bash -c 'hosts_run "$@"' - "$BUILD/tests/layouts_plain" "$blasmux"
    [ "$(cat "$BLASMUX_REPORT"/* | grep '"host"' | sort -u | wc -l)" = 2 ]
    offloaded pdsyevd psgesvd
}

check_pooled_example() {
    need libscalapack-openmpi-dev libopenmpi-dev openmpi-bin
    example scalapack_solve_pooled
    BLASMUX_MIN_SIZE=256 mpirun --oversubscribe -n 2 "$BUILD/examples/scalapack_solve_pooled" 600 64 | grep 'result is right'
    offloaded pdgesv
}

checks+=(pooled_pblas pooled_linear pooled_eigen pooled_espresso pooled_cp2k)
[ -n "${KIT:-}" ] || checks+=(pooled_mpich pooled_hosts pooled_example)
