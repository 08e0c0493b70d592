# shellcheck shell=bash
# `blasmux run` inside and outside other launchers than the suite's.
# Sourced by tests/acceptance/run, which sets these:
: "${root:?}"

calls_make() {
    make -s -C "$root" BUILD="$BUILD" "$BUILD/tests/calls"
    export PATH=$BUILD/bin:$BUILD/tests:$PATH BLASMUX_MODE=gpu
    unset BLASMUX_REPORT
}

eventually() { # SECONDS COMMAND...
    local end=$((SECONDS + $1))
    until "${@:2}"; do
        [ $SECONDS -lt $end ] || { echo "never true: ${*:2}"; return 1; }
        sleep 0.2
    done
}

lines_are() { [ "$(grep -cx "$2" "$3")" = "$1" ]; } # COUNT LINE FILE

# Fails unless a summary has this many calls of the routine, all on the device.
summary_has() { # FILE ROUTINE COUNT
    grep -E "^$2 .*% +[0-9]+(x[0-9]+)+(, [0-9]+ rhs)? +$3 .* gpu$" "$1"
    ! grep -E "^$2 .* cpu" "$1"
}

check_hydra() {
    local mpirun=$BUILD/mpich/bin/mpirun jobs=() routine job
    conda_need mpich scalapack mpich
    calls_make
    # Two jobs at once in one directory, and each gets its own summary.
    for routine in dgemm ztrsm; do
        "$mpirun" -n 2 blasmux run calls --hold $routine 50 >$routine.out 2>&1 &
        jobs+=($!)
        eventually 60 lines_are 2 gpu $routine.out
    done
    touch release
    for job in "${jobs[@]}"; do wait "$job"; done
    summary_has dgemm.out dgemm 2
    summary_has ztrsm.out ztrsm 2
    lines_are 0 'ztrsm .*' dgemm.out
    # This -x is an argument of the program, which blasmux must not take for mpirun's option.
    blasmux run -- "$mpirun" -n 2 sh -c 'calls dgemm 50' -x HOME 2>summary
    summary_has summary dgemm 2
}

# Starts a rank on the other host with mpirun's OPTIONs. It must get both LD_PRELOAD and ASKED=VALUE.
exports_arrive() { # VALUE OPTION...
    # shellcheck disable=SC2016 # the shell of the rank expands these
    local rank=(--host 10.0.0.2:2 -n 1 sh -c '[ "${ASKED:-}" = "$0" ] && [ "$LD_PRELOAD" ] && calls dgemm 50' "$1")
    echo "with: ${*:2}"
    ip netns exec 10.0.0.1 blasmux run -- "$mpirun" --allow-run-as-root --timeout 60 --bind-to none \
        --mca plm_rsh_agent "$PWD/remote" "${@:2}" "${rank[@]}" 2>summary || { cat summary; return 1; }
    summary_has summary dgemm 1
}

exports_run() {
    hosts_join
    export HOME=$PWD BLASMUX_IDLE_EXIT=2s
    exports_arrive ''
    exports_arrive 1 -x ASKED=1
    exports_arrive 2 --x ASKED=2
    exports_arrive 2 -x ASKED=2 --host 10.0.0.2:2 -n 1 true : -x ASKED=2
    exports_arrive 3 --mca mca_base_env_list ASKED=3
    OMPI_MCA_mca_base_env_list=ASKED=4 exports_arrive 4
    mkdir .openmpi
    echo 'mca_base_env_list = ASKED=5:5' >.openmpi/mca-params.conf
    exports_arrive 5:5
    # Only for Open MPI 4: version 5 accepts no other delimiter, with or without blasmux.
    if [ "$mpirun" = mpirun.openmpi ]; then
        printf '%s\n' 'mca_base_env_list = OTHER=1+ASKED=6;6' 'mca_base_env_list_delimiter = +' >.openmpi/mca-params.conf
        exports_arrive '6;6'
    fi
    rm -r .openmpi
}

check_open_mpi() {
    need openmpi-bin iproute2
    conda_need openmpi5 openmpi=5
    calls_make
    export -f hosts_join exports_run exports_arrive summary_has
    for mpirun in mpirun.openmpi "$BUILD/openmpi5/bin/mpirun"; do
        mpirun=$mpirun unshare --map-root-user --mount --net bash -c exports_run
    done
}

[ -n "${KIT:-}" ] || checks+=(hydra open_mpi)
