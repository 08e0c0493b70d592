# shellcheck shell=bash
# Real libraries whose conventions are not OpenBLAS's.
# Sourced by tests/acceptance/run, which sets these:
: "${here:?}" "${root:?}" "${system:?}" "${preload:?}"

# Builds the suite's plugin, with these flags and libraries, as plugin.so. The test program `loader` calls it.
plugin_build() {
    make -s -C "$root" BUILD="$BUILD" "$BUILD/tests/loader"
    ${CC:-cc} -O2 -shared -fPIC -I"$root" "$root/tests/hosts/plugin.c" -Wl,--no-as-needed "$@" -o plugin.so
}

# Runs the plugin under each preload. Its small calls must be right, and its large ones offloaded.
plugin_preload() {
    local library
    for library in libblasmux.so libblasmux_preload.so.0; do
        BLASMUX_MIN_SIZE=32 LD_PRELOAD=$BUILD/lib/$library "$BUILD/tests/loader" "$@" small pointer jump large
        offloaded dgemm dgetrf
    done
}

# torch 2.2.2 exports MKL's names, and scipy 1.11 calls an OpenBLAS under the same ones.
check_torch() {
    local python=$BUILD/torch/bin/python library order
    need python3-venv
    /usr/bin/python3 -m venv "$BUILD/torch"
    "$python" -m pip install -q torch==2.2.2 numpy==1.26.4 scipy==1.11.4
    for library in libblasmux.so libblasmux_preload.so.0; do
        for order in torch,scipy.linalg scipy.linalg,torch; do
            BLASMUX_MIN_SIZE=32 LD_PRELOAD=$BUILD/lib/$library "$python" "$here/two_libraries.py" "${order%,*}" "${order#*,}"
            offloaded dgemm dgetrf dgetrs
        done
    done
}

check_mkl() {
    local mkl=$BUILD/mkl/lib
    conda_need mkl mkl
    export MKL_THREADING_LAYER=SEQUENTIAL
    plugin_build -DWIDE "$mkl/libmkl_rt.so" -Wl,-rpath,"$mkl"
    MKL_INTERFACE_LAYER=GNU,ILP64 plugin_preload "now:$PWD/plugin.so"

    plugin_build "$preload" -Wl,-rpath,"$BUILD/lib"
    export BLASMUX_CPU_BLAS=$mkl/libmkl_rt.so BLASMUX_MODE=cpu
    "$BUILD/tests/loader" "now:$PWD/plugin.so" small large 2>&1 | grep 'returns complex results through an argument'
    rm -r "$BLASMUX_REPORT"
    MKL_INTERFACE_LAYER=GNU,LP64 "$BUILD/tests/loader" "now:$PWD/plugin.so" small large
    grep '"cpu_library": .*libmkl_rt' "$BLASMUX_REPORT"/*
}

check_openblas64() {
    need libopenblas64-0-pthread
    plugin_build "$system/libopenblas.so.0"
    mv plugin.so narrow.so
    plugin_build -DWIDE "$system/libopenblas64.so.0"
    plugin_preload "now:$PWD/plugin.so"
    plugin_preload "now:$PWD/narrow.so" small "now:$PWD/plugin.so"
    plugin_preload "now:$PWD/plugin.so" small "now:$PWD/narrow.so"
    BLASMUX_CPU_BLAS=libopenblas64.so.0 LD_PRELOAD=$preload "$BUILD/tests/loader" "now:$PWD/narrow.so" small large 2>&1 |
        grep 'its integers have 64 bits'
}

[ -n "${KIT:-}" ] || checks+=(openblas64)
[ -n "${KIT:-}" ] || [ "$(uname -m)" != x86_64 ] || checks+=(mkl torch)
