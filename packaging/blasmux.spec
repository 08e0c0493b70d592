# `make rpm` fills in the version and builds this. CUDA is found as by `make`, so an environment module may supply it.

# The tree has lib and not lib64, and can be moved, so it gets a directory of its own.
%global tree /opt/blasmux
%global debug_package %{nil}
%global _build_id_links none
# Our libblas.so.3 is outside the loader's path, so it must not satisfy another package's need for that name.
%global __provides_exclude_from ^%{tree}/lib/blasmux/
# The CUDA toolkit need not come from an RPM. Our modules find its libraries through their run paths.
%global __requires_exclude ^lib(cublas|cusolver|nvJitLink)
%global __brp_check_rpaths %{nil}
# The entry points are assembly inside C files, whose symbols link-time optimisation does not see.
%global _lto_cflags %{nil}

Name: blasmux
Version: @VERSION@
Release: 1%{?dist}
Summary: BLAS, LAPACK and ScaLAPACK that send large calls to one server per GPU
License: NOASSERTION
Source0: %{name}-%{version}.tar.gz
Prefix: %{tree}
ExclusiveArch: x86_64 aarch64
BuildRequires: gcc
BuildRequires: make
BuildRequires: hwloc-devel >= 2.2
# OpenBLAS is loaded with dlopen, so rpm cannot detect the need. These are RHEL's and SLES's names for it.
Requires: (openblas-threads or libopenblas_pthreads0)

%description
A drop-in BLAS, LAPACK and ScaLAPACK. To use a GPU it also needs the NVIDIA
driver, and the cuBLAS and cuSOLVER that it was built with.

%prep
%setup -q

%build
%make_build BUILD=build CFLAGS="%{optflags}" LDFLAGS="%{?build_ldflags}"

%install
%make_install BUILD=build PREFIX=%{tree}

%files
%{tree}
