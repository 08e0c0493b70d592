# The programs that the suite runs under MPI. They call only BLACS, so they need no MPI compiler.

TEST_PACKAGES += libscalapack-openmpi-dev
LAYOUTS := $(call objects,$(wildcard tests/scalapack/*.c))

test-programs: $(BUILD)/tests/layouts $(BUILD)/tests/layouts_plain

$(BUILD)/tests/layouts: $(LAYOUTS) | $(SCALAPACK_LIBRARY) $(BUILD)/tests/libcosma.so
	$(call making,LD) $(LINK) $^ $(WITH_BLASMUX) -lblasmux_scalapack -L$(BUILD)/tests -lcosma $(SCALAPACK_LIBS) -lm -ldl -o $@

$(BUILD)/tests/layouts_plain: $(LAYOUTS)
	$(call making,LD) $(LINK) $^ $(SCALAPACK_LIBS) -lm -ldl -o $@
