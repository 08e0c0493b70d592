# The suite and its programs. TESTS='level3/*' narrows `make test` to part of the suite.

SYSTEM_LIBRARIES := /usr/lib/$(shell $(CC) -print-multiarch)
TEST_PACKAGES := gcc libc6-dev pkg-config libcriterion-dev libblas-test libblas3 liblapack3 libopenblas-dev libhwloc-dev \
	libopenblas0-serial libopenblas0-openmp libblis4-pthread openmpi-bin libopenmpi-dev python3

PROBLEMS := $(call objects,$(filter-out %/fixture.c,$(wildcard tests/support/*.c)))
TEST_LIBRARIES := $(patsubst tests/programs/%.c,$(BUILD)/tests/%.so,$(wildcard tests/programs/lib*.c))
TEST_PROGRAMS := $(addprefix $(BUILD)/tests/,abandon accuracy calls copies eigen long_svd handled hog host tiny unloader untaken soak)
WITH_BLASMUX = -L$(BUILD)/lib -Wl,-rpath,'$$ORIGIN/../lib:$$ORIGIN' -Wl,--no-as-needed -lblasmux
TEST_FLAGS = $(shell pkg-config --cflags criterion) -DSOURCE_ROOT='"$(CURDIR)"' \
	-DSYSTEM_LIBRARIES='"$(SYSTEM_LIBRARIES)"'
CHECK = BUILD=$(abspath $(BUILD)) CC='$(CC)'

.PHONY: test test-gpu test-packages test-programs suite netlib soak acceptance
test-packages:
	@scripts/need-packages $(TEST_PACKAGES)

# Many tests mostly wait for a simulated GPU, so a few more run at once than there are cores.
test: test-packages
	@$(MAKE) -j$(JOBS) test-programs $(BUILD)/tests/suite
	@$(MAKE) suite JOBS=$$(($(JOBS) + 2)) $(if $(TESTS),,netlib)

test-gpu:
	@$(MAKE) -j$(JOBS) test-programs $(BUILD)/tests/suite
	@BLASMUX_DEVICE=auto $(BUILD)/bin/blasmux doctor --idle-exit 1s || \
		{ echo "make test-gpu needs a working GPU."; exit 1; }
	@TEST_DEVICE=gpu $(MAKE) suite $(if $(TESTS),,netlib)
	$(if $(TESTS),,@TEST_DEVICE=gpu TEST_ALONE=1 $(MAKE) suite JOBS=1 TESTS='full_card/*')

test-programs: all $(TEST_PROGRAMS) $(TEST_LIBRARIES)

suite: test-programs $(BUILD)/tests/suite
	env $(patsubst %,-u %,$(filter BLASMUX_%,$(.VARIABLES))) $(BUILD)/tests/suite --jobs $(JOBS) $(if $(TESTS),--filter '$(TESTS)')

netlib: all
	$(CHECK) tests/acceptance/run netlib

acceptance:
	@$(MAKE) -j$(JOBS) all
	$(CHECK) tests/acceptance/run $(CHECKS)

soak: test-programs
	$(BUILD)/tests/soak $(or $(FAULTS),1100) $(or $(SEED),1)

$(BUILD)/obj/tests/suite/%.o $(BUILD)/obj/tests/support/fixture.o: OWN_FLAGS = $(TEST_FLAGS)

$(BUILD)/tests/suite: $(call objects,$(wildcard tests/suite/*.c) tests/support/fixture.c dispatch/server/check.c dispatch/server/calibrate.c \
		$(patsubst %,dispatch/client/%.c,copy/column copy/cores copy/workers copy/task copy/strided $(addprefix route/,estimate router) connect/gpus connect/launch \
			job/table job/segment job/fingerprint $(addprefix report/,advice counts largest_call summary summary_text)) \
		blas/forward/supplied.c $(call sources,dispatch/client/plan dispatch/client/host)) $(PROBLEMS) $(CORE) | $(LIBRARIES)
	$(call making,LD) $(LINK) -Wl,--no-gc-sections $^ $(WITH_BLASMUX) $(shell pkg-config --libs criterion) -lm -ldl -o $@

$(BUILD)/tests/lib%.so: $(BUILD)/obj/tests/programs/lib%.o
	$(call making,LD) $(LINK) -shared -Wl,-soname,$(@F) $< -ldl -o $@

$(BUILD)/tests/%: $(BUILD)/obj/tests/programs/%.o $(PROBLEMS) | $(LIBRARIES) $(TEST_LIBRARIES)
	$(call making,LD) $(LINK) $^ $(WITH_BLASMUX) $(OWN_LIBRARIES) -lm -ldl -o $@

$(BUILD)/tests/handled: OWN_LIBRARIES = -L$(BUILD)/tests -lhandler

$(BUILD)/tests/unloader: $(BUILD)/obj/tests/programs/unloader.o $(filter-out $(BUILD)/obj/tests/support/solve%,$(PROBLEMS))
	$(call making,LD) $(LINK) $^ -lm -ldl -o $@

$(BUILD)/tests/soak: $(call objects,tests/programs/soak_job.c) $(CORE)
$(BUILD)/tests/host: $(call objects,$(wildcard tests/programs/host_*.c) tests/programs/lone_grid.c)

include $(wildcard tests/*/*.mk)

# make fuzz replays tests/fuzz/corpus. With FUZZ_SECONDS it also searches for new inputs, and keeps them in $(BUILD)/fuzz.
.PHONY: fuzz races
fuzz: $(BUILD)/fuzz/wire $(BUILD)/fuzz/settings
	set -e; for target in $^; do mkdir -p $$target.found; $$target -artifact_prefix=$$target. \
		$(if $(FUZZ_SECONDS),-max_total_time=$(FUZZ_SECONDS),-runs=0) $$target.found tests/fuzz/corpus/$${target##*/}; done

$(BUILD)/fuzz/%: tests/fuzz/%.c dispatch/server/check.c $(CORE_SOURCES)
	$(call making,LD) clang $(LANGUAGE) -O1 -g -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all $^ -o $@

# Criterion does not run under ThreadSanitizer, so plain programs drive the threaded parts.
races:
	$(MAKE) -j$(JOBS) BUILD=$(BUILD)/tsan SANITIZE=thread CUDA_HOME=/none CFLAGS='-O1 -g -Wno-tsan' test-programs
	tests/sanitized tests/races $(BUILD)/tsan

# Tests fork while other threads run. GCC 12's AddressSanitizer does not take its own locks around
# fork, so a child can inherit a held lock, and hang. GCC 15's runtime takes them, and has the same ABI.
SANITIZER_RUNTIME := $(abspath $(BUILD))/libsanitizer
SANITIZED := BUILD=$(BUILD)/asan SANITIZE=address,undefined CUDA_HOME=/none \
	LDFLAGS='$(LDFLAGS) -Wl,-rpath,$(SANITIZER_RUNTIME)/lib'

$(SANITIZER_RUNTIME):
	micromamba create -q -y -p $@ -c conda-forge libsanitizer=15

.PHONY: test-sanitized
test-sanitized: | $(SANITIZER_RUNTIME)
	$(MAKE) -j$(JOBS) $(SANITIZED) test-programs $(BUILD)/asan/tests/suite
	tests/sanitized $(MAKE) $(SANITIZED) suite
