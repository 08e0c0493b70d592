# The program that calls ELPA under MPI. It declares ELPA's C API itself, and so needs only the library.

TEST_PACKAGES += libelpa-dev
ELPA_SOLVES := $(call objects,$(wildcard tests/elpa/*.c) tests/scalapack/array.c tests/scalapack/job.c)

test-programs: $(BUILD)/tests/elpa_solves $(BUILD)/tests/elpa_solves_plain

$(BUILD)/tests/elpa_solves: $(ELPA_SOLVES) | $(SCALAPACK_LIBRARY)
	$(call making,LD) $(LINK) $^ $(WITH_BLASMUX) -lblasmux_scalapack $(ELPA_LIBS) $(SCALAPACK_LIBS) -lm -ldl -o $@

$(BUILD)/tests/elpa_solves_plain: $(ELPA_SOLVES)
	$(call making,LD) $(LINK) $^ -Wl,--no-as-needed $(ELPA_LIBS) $(SCALAPACK_LIBS) -lm -ldl -o $@
