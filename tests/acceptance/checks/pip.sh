# shellcheck shell=bash
# blasmux as pip and uv install it, outside the checkout.
# Sourced by tests/acceptance/run, which sets these:
: "${root:?}"

# Makes a virtual environment with what tests/python needs, and these packages, at a path with a space. Sets venv and python.
pip_venv() {
    need python3-venv libhwloc-plugins
    export BLASMUX_SCOPE=$BLASMUX_SCOPE-${PWD##*/} BLASMUX_MODE=gpu BLASMUX_IDLE_EXIT=20s
    venv="$PWD/an environment" python="$PWD/an environment/bin/python"
    /usr/bin/python3 -m venv "$venv"
    "$python" -m pip install -q --no-compile numpy scipy joblib ipykernel pytest "$@"
}

pip_files() { find "$venv" ! -type d ! -name '*.pyc' | sort; }
pip_binaries() { printf '%s\0' "$1"/bin/blasmux{,d} "$1"/lib/{,blasmux/}*.so* "$1"/libexec/blasmux/*.so*; } # PREFIX
pip_readelf() { pip_binaries "$venv" | xargs -0 readelf -W "$@"; }
pip_none() { ! grep "$@"; } # unlike a bare !, this ends a check under set -e

# Fails unless the device ran the routines and the server is PREFIX's blasmuxd. Then stops that server.
pip_served() { # PREFIX ROUTINE...
    local blasmux=$1/bin/blasmux pid
    offloaded "${@:2}"
    pid=$("$blasmux" status --json | grep -oP -m 1 '"pid": \K[0-9]+')
    [ "$(readlink "/proc/$pid/exe")" = "$(realpath "$1/bin/blasmuxd")" ]
    "$blasmux" stop | grep stopped
}

# Runs numpy under the installed command. Then the server must have no hwloc but its own, and no plugin.
# We read LD_DEBUG's trace and not /proc/PID/maps, because hwloc unloads its plugins again.
pip_offloads() { # PREFIX
    "$1/bin/blasmux" run -- "$python" -c '
import numpy as np
a = np.random.default_rng(1).normal(size=(200, 200))
assert np.allclose(a @ np.linalg.solve(a, a.T), a.T)'
    pip_served "$1" dgemm dgesv
    LD_DEBUG=libs BLASMUX_IDLE_EXIT=100ms timeout 60 "$1/bin/blasmuxd" 2>&1 | grep 'calling init: .*hwloc' >hwloc
    pip_none -vF "$1/bin/../libexec/blasmux/libhwloc-" hwloc
}

pip_imports() { # PREFIX PYTHON
    "$2" -c 'import blasmux; print(blasmux.__file__)' | grep -F "$1/"
}

# The checks that every wheel must pass, once it is installed in $venv.
pip_installed() {
    local info=("$venv"/lib/python3*/site-packages/blasmux-*.dist-info) version cuda glibc needed
    pip_offloads "$venv"
    pip_imports "$venv" "$python"
    "$python" -B -m pytest -q -p no:cacheprovider --basetemp pytest "$root/tests/python"
    version=$(sed -n 's/^Version: //p' "${info[0]}/METADATA")
    "$venv/bin/blasmux" --version | grep -wF "$version"
    pip_none -iE '^(License|Classifier: License)' "${info[0]}/METADATA"
    ls "${info[0]}/../blasmux/py.typed" "$venv"/{include/blasmux.h,share/man/man1/blasmux.1,lib/blasmux/blasmux-cusolver.so}
    grep -r 'Redistributions in binary form' "$venv/share/doc/blasmux/bundled/libhwloc"
    find "$venv/lib" -name 'libhwloc*' | pip_none .
    pip_readelf -S | pip_none -E '\.symtab|\.debug_info'
    # Every library that the server loads would inherit a DT_RPATH.
    readelf -d "$venv/bin/blasmuxd" | pip_none -F '(RPATH)'

    cuda=$(pip_readelf -d | grep -oP 'NEEDED.*libcublas\.so\.\K[0-9]+' | sort -u)
    grep -xE "Requires-Dist: nvidia-cublas(-cu12)?>=$cuda,<$((cuda + 1)); extra == \"cu$cuda\"" "${info[0]}/METADATA"

    # Checks the manylinux tag without auditwheel: no symbol needs a newer glibc than the tag names, and
    # every needed library is the system's base, NVIDIA's, or in the wheel.
    glibc=$(grep -oP "^Tag: py3-none-manylinux_2_\K[0-9]+(?=_$(uname -m)$)" "${info[0]}/WHEEL")
    [ "$(pip_readelf -V | grep -oP 'GLIBC_2\.\K[0-9]+' | sort -n | tail -1)" -le "$glibc" ]
    for needed in $(pip_readelf -d | grep -oP 'NEEDED.*\[\K[^]]+' | sort -u); do
        [[ $needed =~ ^(ld-linux.*|lib(c|m|dl|rt|pthread|z|gcc_s|cublas|cusolver|nvJitLink))\.so ]] ||
            [ -e "$venv/lib/$needed" ] || ls "$venv/libexec/blasmux/$needed"
    done
}

# A C program offloads through CMake, pkg-config, LD_PRELOAD and LD_LIBRARY_PATH, all without `blasmux run`.
pip_links() { # PREFIX
    need cmake pkg-config libopenblas-dev
    cat >product.c <<'C'
#include <cblas.h>
static double a[64 * 64] = {3}, c[64 * 64];
int main(void)
{
    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, 64, 64, 64, 1, a, 64, a, 64, 0, c, 64);
    return c[0] != 9;
}
C
    printf '%s\n' 'cmake_minimum_required(VERSION 3.18)' 'project(user C)' 'find_package(blasmux REQUIRED)' \
        'add_executable(product product.c)' 'target_link_libraries(product blasmux::blasmux)' >CMakeLists.txt
    cmake -B cmake -DCMAKE_PREFIX_PATH="$1"
    cmake --build cmake
    PKG_CONFIG_PATH=$1/lib/pkgconfig pkg-config --libs blasmux | xargs "${CC:-cc}" product.c -o linked
    "${CC:-cc}" product.c -lblas -o plain
    local way
    for way in cmake/product ./linked "LD_PRELOAD=$1/lib/libblasmux.so ./plain" "LD_LIBRARY_PATH=$1/lib/blasmux ./plain"; do
        xargs env <<<"$way"
        pip_served "$1" dgemm
    done
}

check_pip_wheel() {
    local venv python wheel
    pip_venv uv
    make -s -C "$root" BUILD="$BUILD" PYTHON="'$python'" wheel
    wheel=$(echo "$BUILD"/blasmux-*.whl)
    pip_files >before
    PATH=/nowhere "$python" -m pip install -q --no-index "$wheel"
    pip_installed
    pip_readelf -d | grep -oP 'R(UN)?PATH.*\[\K[^]]*' | tr : '\n' | pip_none -v '^[$]ORIGIN'

    "$python" -m pip uninstall -q -y blasmux
    pip_files | diff before -

    "$python" -m pip install -q --no-index --target target "$wheel"
    pip_offloads "$PWD/target"
    PYTHONPATH=$PWD/target pip_imports "$PWD/target" "$python"
    pip_links "$PWD/target"

    PYTHONUSERBASE=$PWD/user PIP_BREAK_SYSTEM_PACKAGES=1 \
        "$python" -m pip --python /usr/bin/python3 install -q --no-index --user "$wheel"
    pip_offloads "$PWD/user"
    PYTHONUSERBASE=$PWD/user pip_imports "$PWD/user" /usr/bin/python3

    "$venv/bin/uv" pip install -q --no-cache --no-index --python "$python" "$wheel"
    pip_offloads "$venv"
    pip_imports "$venv" "$python"
}

# pip builds the last commit from a git URL. The build must refuse to go on without CUDA or hwloc.
check_pip_git() {
    local venv python
    need git
    pip_venv
    git clone -q "$root" clone
    unset BUILD MAKEFLAGS
    CUDA_HOME=/nowhere "$python" -m pip install -q "git+file://$PWD/clone" >refusal 2>&1 && return 1
    grep 'No CUDA toolkit .* in /nowhere' refusal
    make -C clone wheel-pack CPPFLAGS=-nostdinc >refusal 2>&1 && return 1
    grep "hwloc's headers" refusal

    "$python" -m pip install -q "git+file://$PWD/clone"
    rm -rf clone
    pip_installed
}

[ -n "${KIT:-}" ] || checks+=(pip_wheel pip_git)
