# shellcheck shell=bash
# LAPACK's testers, and numpy's and scipy's own suites, with every LAPACK routine forced onto the device.
# Sourced by tests/acceptance/run, which sets these:
: "${here:?}" "${preload:?}"
checks+=(linear least_squares symmetric svd general suites)

forced=100000$(printf ',%s=0' {get,pot}r{f,s,i} gesv posv trtr{i,s} geqrf {or,un}{gqr,mqr} gels{,d,s} ges{vd,dd} geev \
    {sy,he}{ev,evd,evr,evx,gv,gvd,gvx,gst})

# Edits a tester's input to try only its first block size NB, because the device ignores NB.
one_block_size() { sed -E 's/^[0-9]+( +Number of (values of NB|parameter values))/1\1/'; }

drivers_run() { # FUNCTION
    lapack_prepare
    LD_PRELOAD=$preload BLASMUX_MIN_SIZE=$forced BLASMUX_MAX_WAIT=never each_precision "$1"
}
paths_run() { # PRECISION PATHS
    { head -16 "${lapack:?}/$1test.in" | one_block_size; grep -E "^.($2) " "$lapack/$1test.in"; } | lapack_run "xlintst$1" "paths.$1"
}
eigen_run() { one_block_size <"$lapack/$2.in" | lapack_run "xeigtst$1" "$2.$1"; }

linear_tests() { paths_run "$1" 'GE|PO|TR|QR'; }
check_linear() {
    drivers_run linear_tests
    offloaded {s,d,c,z}{getri,potri,trtri,trtrs,geqrf} {s,d}or{gqr,mqr} {c,z}un{gqr,mqr}
}

least_squares_tests() { paths_run "$1" LS; }
check_least_squares() {
    drivers_run least_squares_tests
    offloaded {s,d,c,z}gels{,d,s}
}

symmetric_tests() { eigen_run "$1" sep && eigen_run "$1" se2 && eigen_run "$1" "$1sg"; }
check_symmetric() {
    drivers_run symmetric_tests
    offloaded {ssy,dsy,che,zhe}{ev,evd,evr,evx,gv,gvd,gvx,gst}
}

svd_tests() { eigen_run "$1" svd; }
check_svd() {
    drivers_run svd_tests
    offloaded {s,d,c,z}ges{vd,dd}
}

# geev's tests 5 and 6 are excused. They require equal bits from a call with left eigenvectors, which runs
# on the CPU, and a call without them, which runs on the device.
general_tests() {
    ulimit -s "$(ulimit -Hs)"
    "$lapack/xeigtst$1" <"$lapack/$1ed.in" >"ed.$1"
    grep -q 'End of tests' "ed.$1" && [ "$(grep -cE 'All tests for .(ES|VX|SX) passed' "ed.$1")" = 3 ] &&
        ! grep -iE 'test\( *[0-9]+\)|error code|returned INFO|\*\*\*' "ed.$1" | grep -vE -m 5 'test\( [56]\)'
}
check_general() {
    drivers_run general_tests
    offloaded {s,d,c,z}geev
}

# Runs the package's linalg suite, and prints the names of the tests that fail and are not excused. An excuse
# covers one case of a test if it has [parameters], and otherwise all its cases.
suite_outcomes() { # PYTHON PACKAGE LOG
    COLUMNS=300 "$1" -m pytest -q -p no:cacheprovider -n "$(nproc)" -m 'not slow' -rfE --tb=no \
        --pyargs "$2.linalg" >"$3" 2>&1 || true
    grep -E '[0-9]+ passed' "$3" >&2
    sed -nE 's/^(FAILED|ERROR) [^ :]*::([^ ]*).*/\2/p' "$3" |
        awk 'NR == FNR { excused[$0]; next } !($0 in excused) { sub(/\[.*/, ""); if (!($0 in excused)) print }' \
            "$here/excused_tests.txt" - | sort -u
}

# A test may fail with offload only if it fails without.
check_suites() {
    local python=python3 package
    if [ -z "${KIT:-}" ]; then
        need python3-venv
        python=$BUILD/venv/bin/python
        /usr/bin/python3 -m venv "$BUILD/venv"
        "$python" -m pip install -q numpy scipy pytest pytest-xdist hypothesis
    fi
    for package in numpy scipy; do
        LD_PRELOAD=$preload BLASMUX_MIN_SIZE=$forced BLASMUX_MAX_WAIT=never \
            suite_outcomes "$python" $package forced.log >forced_failures
        suite_outcomes "$python" $package plain.log >plain_failures
        if comm -23 forced_failures plain_failures | grep . >new; then
            while read -r name; do grep -m 1 -F "::$name" forced.log; done <new
            return 1
        fi
    done
    offloaded {s,d,c,z}{gesdd,gesvd,gelsd,gelss,gels,geev,getri,trtrs} {ssy,dsy,che,zhe}{evr,gvd}
}
