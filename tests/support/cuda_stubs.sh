# shellcheck shell=bash
# Stand-ins for NVIDIA's libraries and for blasmux's modules, for tests/suite/cuda_places.c. They are
# of a "CUDA 99", so that no real library is ever found, and they need no toolkit.

# blasmux's prefix. Its name has a space and the characters that are special to a glob or a shell.
own=$PWD/'pre fix [a]*{b,c}\d'
unset CUDA_HOME CUDA_PATH CONDA_PREFIX VIRTUAL_ENV PYTHONPATH PYTHONUSERBASE
export HOME=$PWD/home BLASMUX_DEVICE=auto LD_LIBRARY_PATH=$PWD/driver${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}

# stub FILE SOURCE [LIBRARY or FLAG]...: compiles the C text SOURCE into the shared library FILE.
stub() {
    mkdir -p "${1%/*}"
    cc -w -shared -fPIC -I"$ROOT/dispatch" -D_GNU_SOURCE -x c - -x none -o "$1" \
        -Wl,--enable-new-dtags,--no-as-needed,-soname,"${1##*/}" "${@:3}" <<<"$2"
}

# versioned NAME MINOR: the source of NAMEGetProperty, for version 99.MINOR.7.
versioned() { echo "int $1GetProperty(int i, int *v) { *v = (int[]){99, $2, 7}[i]; return 0; }"; }

# modules [FLAG]...: builds blasmux's two modules. Without an -rpath flag they have no run path, as in a wheel.
# shellcheck disable=SC2120 # cuda_places.c passes the flags
modules() {
    stub "$own/lib/blasmux/blasmux-cuda.so" 'void *device_cuda[64];' all/libcublas.so.99 "$@"
    stub "$own/lib/blasmux/blasmux-cusolver.so" '#include "server/device/modules.h"
        static const char *none(int index) { return 0; }
        const struct solver_module device_cusolver = {.missing = none};' all/libcusolver.so.98 "$@"
}

# Builds a libcuda.so.1 that reports one GPU if STUB_GPUS is set, and otherwise none.
driver_make() {
    stub driver/libcuda.so.1 "#include <stdlib.h>
        int cuDeviceGetCount(int *count) { *count = !!getenv(\"STUB_GPUS\"); return 0; }
        int cuDriverGetVersion(int *version) { *version = 99000; return 0; }
        int cuDeviceTotalMem_v2(long *bytes) { *bytes = 1L << 33; return 0; }
        int uuid(char *to) { for (int i = 0; i < 16; i++) to[i] = $$ >> i; return 0; }
        int cuDeviceGetUuid(char *to) { return uuid(to); }
        int cuDeviceGetUuid_v2(char *to) { return uuid(to); }
        $(printf 'int cu%s() { return 0; }' Init GetErrorString DeviceGet{,Name,PCIBusId,Attribute} \
        DevicePrimaryCtxRetain)"
}

# Puts a stub of each of NVIDIA's libraries in `all`, and in `old` a cuBLAS that is too old for its cuSOLVER.
stubs_make() {
    mkdir -p "$own/bin" && cp "$LIB"/../bin/blasmux{,d} "$own/bin"
    driver_make
    stub all/libcublasLt.so.99 ''
    stub all/libnvJitLink.so.99 ''
    stub all/libcusparse.so.98 '' all/libnvJitLink.so.99
    stub old/libcublas.so.99 "$(versioned cublas 0)" all/libcublasLt.so.99
    cp all/libcublasLt.so.99 old
    stub all/libcublas.so.99 "$(versioned cublas 1) void cublasNew(void) {}" all/libcublasLt.so.99
    stub all/libcusolver.so.98 "$(versioned cusolver 2) void cublasNew(void); void use(void) { cublasNew(); }" \
        all/lib{cublas.so.99,cublasLt.so.99,cusparse.so.98,nvJitLink.so.99}
    modules
}

# put FOLDER [FILE]...: copies the files into FOLDER, or by default everything in `all`.
put() {
    mkdir -p "$1"
    if [ $# = 1 ]; then cp all/* "$1"; else cp "${@:2}" "$1"; fi
}

# Prints the output of `blasmux doctor` from its cuBLAS line on, with the paths shortened.
doctor() {
    local text
    text=$("$own/bin/blasmux" doctor 2>&1 | tr -s ' ' | sed -n '/^[a-z]* cublas /,$p')
    text=${text//"$own"/OWN}
    echo "${text//"$PWD/"/}"
}
