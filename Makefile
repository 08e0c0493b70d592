# make            the libraries, the server and the command, in build/     (V=1 shows each command)
# make demo       an MPI example through the library     (installs missing Debian packages)
# make test       the suite, on the simulated device     (installs missing Debian packages)
# make test-gpu   the same suite on the real GPU
# make install, uninstall, clean
# docs/contributing.md describes the other checks, the benchmarks and the packages.

VERSION := $(shell sed -n 's/^\#define BLASMUX_VERSION "\(.*\)"/\1/p' include/blasmux.h)
BUILD ?= build
CFLAGS ?= -O2 -g
JOBS ?= $(shell nproc)
CUDA_HOME ?= $(patsubst %/bin/nvcc,%,$(firstword $(realpath $(shell command -v nvcc)) /usr/local/cuda/bin/nvcc))
MAKEFLAGS += --no-builtin-rules --no-print-directory
.DELETE_ON_ERROR:
.SECONDARY:

WARNINGS := -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wstrict-prototypes \
	-Wmissing-prototypes -Wno-missing-field-initializers $(if $(WERROR),-Werror)
SANITIZERS := $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all -fno-omit-frame-pointer)
LANGUAGE := -std=c11 -D_GNU_SOURCE -I. -Idispatch -Iinclude
# Control-flow protection, with whichever of these flags the compiler accepts. gcc 8 accepts neither on aarch64.
BRANCH_PROTECTION := $(foreach flag,-fcf-protection -mbranch-protection=standard,\
	$(shell $(CC) -Werror $(flag) -fsyntax-only -x c /dev/null 2>/dev/null && echo $(flag)))
# -ffp-contract=off forbids fused multiply-adds, so that beta * C has the same bits on every processor.
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) -pthread -fPIC -fvisibility=hidden $(BRANCH_PROTECTION) \
	-ffp-contract=off -ffunction-sections -fdata-sections $(SANITIZERS) $(CPPFLAGS) $(CFLAGS)
LINK = $(CC) -pthread -Wl,--gc-sections -Wl,--as-needed $(SANITIZERS) $(CFLAGS) $(LDFLAGS)

SILENT := $(findstring s,$(firstword -$(MAKEFLAGS)))
# $(call making,LABEL) goes before the command that makes a file. It creates the file's directory, and prints
# LABEL and the file's name in place of the command. V=1 shows the command, and `make -s` shows nothing.
making = $(if $(filter 1,$(V)),,@$(if $(SILENT),,echo '  $(1)  $@' &&)) mkdir -p $(@D) &&

objects = $(patsubst %,$(BUILD)/obj/%.o,$(basename $(1)))
sources = $(sort $(shell find $(1) -name '*.[cS]'))
CORE_SOURCES := $(call sources,$(addprefix dispatch/,base routines settings cpu protocol))
CORE := $(call objects,$(CORE_SOURCES))
CLIENT := $(call objects,$(call sources,dispatch/client))
CLI := $(call objects,$(call sources,dispatch/cli))
SERVER := $(call objects,$(filter-out dispatch/server/device/cu%,$(call sources,dispatch/server)))
LAPACK := $(call objects,$(call sources,blas/lapack))
PRELOADED_BLAS := $(call objects,$(call sources,blas/bind blas/level1 blas/level3 blas/untaken))
BLAS := $(PRELOADED_BLAS) $(call objects,blas/forward/forward.c blas/forward/supplied.c)

# $(call holder,FILE,SUBDIRECTORIES,ROOTS) is the first ROOT/SUBDIRECTORY/ that holds FILE, or empty.
holder = $(dir $(firstword $(wildcard $(foreach root,$(3),$(addsuffix /$(1),$(addprefix $(root)/,$(2)))))))
include_holder = $(call holder,$(1),include targets/*/include,$(2))
lib_holder = $(call holder,$(1),lib64 targets/*/lib lib lib/*-linux-gnu,$(2))

# NVIDIA's HPC SDK has nvcc in compilers, the runtime in cuda, and cuBLAS and cuSOLVER in math_libs.
# Both cuda and math_libs have a folder for each version, and links into the default version's folder.
CUDA_ROOT := $(abspath $(CUDA_HOME))
RUNTIME_ROOTS := $(abspath $(foreach root,$(CUDA_ROOT),$(root) $(root)/cuda $(if $(filter %/compilers,$(root)),$(root)/../cuda)))
MATH_ROOTS := $(abspath $(foreach root,$(CUDA_ROOT),$(root) $(root)/../../math_libs/$(notdir $(root)) $(root)/../math_libs $(root)/math_libs))
CUDA_INCLUDE := $(call include_holder,cublas_v2.h,$(MATH_ROOTS))
CUDA_LIB := $(call lib_holder,libcublas.so,$(MATH_ROOTS))
RUNTIME_INCLUDE := $(call include_holder,cuda_runtime_api.h,$(RUNTIME_ROOTS))
RUNTIME_LIB := $(call lib_holder,libcudart_static.a,$(RUNTIME_ROOTS))
HAS_CUDA := $(and $(CUDA_INCLUDE),$(CUDA_LIB),$(RUNTIME_INCLUDE))
HAS_CUSOLVER := $(and $(HAS_CUDA),$(wildcard $(CUDA_INCLUDE)cusolverDn.h))
HAS_HWLOC := $(shell $(CC) $(CPPFLAGS) -E -include hwloc.h -x c /dev/null >/dev/null 2>&1 && echo yes)

LIBRARIES := $(BUILD)/lib/libblasmux.so $(BUILD)/lib/libblasmux_preload.so.0 $(BUILD)/lib/blasmux/libblas.so.3
PROGRAMS := $(BUILD)/bin/blasmux $(if $(HAS_HWLOC),$(BUILD)/bin/blasmuxd)
MODULES := $(if $(HAS_CUDA),$(BUILD)/lib/blasmux/blasmux-cuda.so) \
	$(if $(HAS_CUSOLVER),$(BUILD)/lib/blasmux/blasmux-cusolver.so)

.PHONY: all clean demo lint lint-shell lint-python
all: $(LIBRARIES) $(PROGRAMS) $(MODULES)
	$(if $(HAS_HWLOC),,@echo "hwloc's headers are missing (libhwloc-dev or hwloc-devel), so blasmuxd was not built and every call will run on the CPU.")
	$(if $(HAS_CUDA),,@echo "No CUDA toolkit with cuBLAS in $(CUDA_HOME), so this build has no GPU support. Set CUDA_HOME to add it.")
	$(if $(HAS_CUDA),$(if $(HAS_CUSOLVER),,@echo "No cuSOLVER in $(CUDA_HOME), so LAPACK calls will run on the CPU."))

$(BUILD)/obj/%.o: %.c
	$(call making,CC) $(COMPILE) $(OWN_FLAGS) -MMD -MP -c $< -o $@

$(BUILD)/obj/%.o: %.S
	$(call making,CC) $(CC) -I. $(CPPFLAGS) -MMD -MP -c $< -o $@

$(call objects,dispatch/client/copy/column.c dispatch/server/device/elements.c): OWN_FLAGS := -O3
CUDA_FLAGS := $(addprefix -isystem ,$(filter-out /usr/include/,$(sort $(CUDA_INCLUDE) $(RUNTIME_INCLUDE))))
$(BUILD)/obj/dispatch/server/device/cu%.o: OWN_FLAGS := $(CUDA_FLAGS)

# -z nodelete keeps a library mapped after dlclose, because its threads and fork handlers still run its code.
SHARED = $(LINK) -shared -Wl,-z,nodelete -Wl,-z,now

$(BUILD)/lib/libblasmux.so.$(VERSION): $(BLAS) $(LAPACK) $(CLIENT) $(CORE)
	$(call making,LD) $(SHARED) -Wl,-soname,libblasmux.so.0 $^ -ldl -o $@

$(BUILD)/lib/libblasmux.so: $(BUILD)/lib/libblasmux.so.$(VERSION)
	$(call making,LN) ln -sf $(<F) $@.0 && ln -sf $(@F).0 $@

# The preload library exports only the routines that blasmux offloads, times or spreads over threads. None of
# them returns a value, so it works in front of any BLAS, however that BLAS returns its results.
$(BUILD)/lib/libblasmux_preload.so.0: $(PRELOADED_BLAS) $(LAPACK) $(CLIENT) $(CORE)
	$(call making,LD) $(SHARED) -Wl,-soname,$(@F) $^ -ldl -o $@
INSTALLED_BINARIES += $(BUILD)/lib/libblasmux_preload.so.0:lib/libblasmux_preload.so.0

$(BUILD)/lib/blasmux/libblas.so.3: $(BLAS) $(call objects,blas/forward/extensions.c) $(CLIENT) $(CORE) blas/drop_in.map
	$(call making,LD) $(SHARED) -Wl,-soname,libblas.so.3 -Wl,--version-script,blas/drop_in.map $(filter %.o,$^) -ldl -o $@

$(BUILD)/bin/blasmuxd: $(SERVER) $(CORE)
	$(call making,LD) $(LINK) $^ -lhwloc -lm -ldl -o $@

$(BUILD)/bin/blasmux: $(CLI) $(filter-out %/report.o,$(CLIENT)) $(CORE)
	$(call making,LD) $(LINK) $^ -ldl -o $@

CUDA_LINK = $(foreach directory,$(sort $(CUDA_LIB) $(RUNTIME_LIB)),-L$(directory) -Wl,-rpath,$(directory))
# cuSOLVER looks for nvJitLink only in its own directory. Where nvJitLink is elsewhere, as in the HPC SDK,
# our module links it directly, so that it is already loaded when cuSOLVER needs it.
JIT_LINK := $(wildcard $(addsuffix libnvJitLink.so.??,$(filter-out $(CUDA_LIB),$(RUNTIME_LIB))))
CUDA_RUNTIME := -lcudart_static -ldl -lrt

$(BUILD)/lib/blasmux/blasmux-cuda.so: $(call objects,$(wildcard dispatch/server/device/cuda*.c))
	$(call making,LD) $(LINK) -shared -Wl,-soname,$(@F) -Wl,--exclude-libs,ALL $^ $(CUDA_LINK) -lcublas $(CUDA_RUNTIME) -o $@

$(BUILD)/lib/blasmux/blasmux-cusolver.so: $(call objects,$(wildcard dispatch/server/device/cusolver*.c))
	$(call making,LD) $(LINK) -shared -Wl,-soname,$(@F) -Wl,--exclude-libs,ALL $^ $(CUDA_LINK) -lcusolver $(CUDA_RUNTIME) \
		-Wl,--no-as-needed $(JIT_LINK) -o $@

SOURCES = $(shell find blas dispatch include tests examples bench -name '*.[ch]')

lint:
	clang-format --dry-run --Werror $(SOURCES)
	scripts/check-includes
	@printf '%s\n' $(filter %.c,$(SOURCES)) | xargs -P $(JOBS) -I {} clang-tidy --quiet {} -- $(LANGUAGE) \
		$(CUDA_FLAGS) $(TEST_FLAGS) $(patsubst %,-isystem %,$(shell $(MPICC) --showme:incdirs))

# A shell script is a file that ends in .sh, or whose first line is a #! for sh or bash.
SHELL_SCRIPTS = $(shell find .ci bench examples packaging scripts tests -type f -exec \
	awk 'FILENAME ~ /\.sh$$/ || /^.!.*[\/ ](ba)?sh( |$$)/ { print FILENAME } { nextfile }' {} +)

lint-shell:
	shellcheck $(sort $(SHELL_SCRIPTS))

# The first release's Python is not annotated, and is left out of these checks.
UNCHECKED_PYTHON := $(patsubst %,bench/%.py,contenders numpy_times rows run) \
	tests/acceptance/residuals.py tests/support/overlap.py
PYTHON_SOURCES = $(filter-out $(UNCHECKED_PYTHON),$(shell find bench examples packaging scripts tests -name '*.py'))
TYPED_PYTHON = $(filter-out tests/%,$(PYTHON_SOURCES))

lint-python:
	ruff check --no-cache $(PYTHON_SOURCES)
	$(if $(TYPED_PYTHON),mypy --cache-dir $(BUILD)/mypy --strict --follow-imports skip --ignore-missing-imports \
		--no-warn-return-any $(TYPED_PYTHON))

clean:
	rm -rf $(BUILD)

include $(wildcard blas/*/*.mk) examples/examples.mk tests/tests.mk bench/bench.mk packaging/packaging.mk
-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
