# shellcheck shell=bash
# Interpreters from conda-forge, which find their BLAS in ways of their own.
# Sourced by tests/acceptance/run, which sets these:
: "${here:?}" "${blasmux:?}"

check_julia() {
    local julia=$BUILD/julia/bin/julia
    conda_need julia julia
    export JULIA_DEPOT_PATH=$PWD/depot:
    # The smallest product is left to the library that Julia brings.
    "$blasmux" run --min-size 32 -- "$julia" -O0 "$here/residuals.jl"
    grep -h '"cpu_library": .*libblastrampoline' "$BLASMUX_REPORT"/*
    offloaded {s,d,c,z}{gemm,trmm,getrf,getrs,getri,potrf,potrs,trtrs,gesdd} {s,d}{syrk,symm,syevr} {c,z}{herk,hemm,heevr}

    # As under juliacall: Python turns blasmux on, and then loads Julia as a library.
    BLASMUX_MIN_SIZE=32 /usr/bin/python3 - "$BUILD" "$here/residuals.jl" <<'PYTHON' | grep 'the results are right'
import ctypes, sys
build, script = sys.argv[1:]
assert ctypes.CDLL(f"{build}/lib/libblasmux_preload.so.0").blasmux_install() == 0
julia = ctypes.CDLL(f"{build}/julia/lib/libjulia.so", ctypes.RTLD_GLOBAL)
julia.jl_init()
julia.jl_eval_string(f'include(raw"{script}")'.encode())
julia.jl_atexit_hook(0)
PYTHON
    offloaded {s,d,c,z}{gemm,getrf,gesdd}
}

[ -n "${KIT:-}" ] || [ "$(uname -m)" != x86_64 ] || checks+=(julia)
