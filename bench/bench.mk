# make bench [GROUPS="many single"] [ROW=4096] [CONTENDER=blasmux] [REPEATS=9] [ADD_TO=FILE]
# make figures [FROM=build/bench/figures.json]
# See docs/performance.md.

BENCH_LOADS := $(BUILD)/bench/load $(BUILD)/bench/latency $(BUILD)/bench/overhead $(BUILD)/bench/record
BENCH_GPU := $(BUILD)/bench/ceilings $(BUILD)/bench/libprivate.so \
	$(if $(HAS_CUSOLVER),$(BUILD)/bench/first_solve_cuda)
# Without MUMPS, the benchmarks use a driver that is already in $(BUILD)/bench or on the PATH.
HAS_MUMPS := $(filter /%,$(shell $(CC) -print-file-name=libdmumps.so))
BENCH_PROGRAMS := $(BENCH_LOADS) $(BUILD)/bench/first_solve $(if $(HAS_CUDA),$(BENCH_GPU)) \
	$(if $(HAS_MUMPS),$(BUILD)/bench/mumps_laplace)

.PHONY: bench bench-programs figures
figures:
	python3 -B bench/publish.py $(if $(FROM),'$(FROM)')

bench-programs: all $(BENCH_PROGRAMS)

bench: bench-programs
	$(if $(HAS_CUDA),,$(error The benchmarks need the CUDA toolkit and a GPU))
	BUILD=$(BUILD) CUDA_LIB=$(CUDA_LIB) MAKE=$(MAKE) python3 -B bench/run.py $(GROUPS) \
		$(if $(ROW),--row '$(ROW)') $(if $(CONTENDER),--contender '$(CONTENDER)') \
		$(if $(ADD_TO),--add-to '$(ADD_TO)')

$(call objects,bench/private.c bench/ceilings.c bench/first_solve/cusolver.c): OWN_FLAGS = $(CUDA_FLAGS)

$(BENCH_LOADS): $(BUILD)/bench/%: $(call objects,bench/%.c bench/task.c)
	$(call making,LD) $(LINK) $^ -Wl,--no-as-needed -lopenblas -lm -ldl -o $@

$(BUILD)/bench/ceilings: $(call objects,bench/ceilings.c dispatch/client/copy/column.c)
	$(call making,LD) $(LINK) $^ $(CUDA_LINK) -lcublas $(CUDA_RUNTIME) -o $@

$(BUILD)/bench/libprivate.so: $(call objects,bench/private.c)
	$(call making,LD) $(LINK) -shared $^ $(CUDA_LINK) -lcublas $(CUDA_RUNTIME) -o $@

$(BUILD)/bench/first_solve: $(call objects,bench/first_solve/main.c bench/first_solve/lapack.c)
	$(call making,LD) $(LINK) $^ -lopenblas -o $@

$(BUILD)/bench/first_solve_cuda: $(call objects,bench/first_solve/main.c bench/first_solve/cusolver.c)
	$(call making,LD) $(LINK) $^ $(CUDA_LINK) -lcusolver $(CUDA_RUNTIME) -Wl,--no-as-needed $(JIT_LINK) -o $@

$(BUILD)/bench/mumps_laplace: bench/workloads/mumps_laplace.c
	$(call making,LD) $(MPI_COMPILE) $< -ldmumps -o $@

# Not among the others, which need no ScaLAPACK or ELPA.
.PHONY: bench-collective
bench-collective: all $(BUILD)/bench/collective

$(BUILD)/bench/collective: $(call objects,bench/collective.c)
	$(call making,LD) $(LINK) $^ $(ELPA_LIBS) $(SCALAPACK_LIBS) -lm -ldl -o $@
