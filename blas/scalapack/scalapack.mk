# libblasmux_scalapack.so: the names of ScaLAPACK, COSMA and ELPA, in front of the client in the preload library.

SCALAPACK_CLIENT := $(BUILD)/lib/libblasmux_preload.so.0
SCALAPACK_LIBRARY := $(BUILD)/lib/libblasmux_scalapack.so
# What examples, tests and benchmarks link. The library itself needs neither.
SCALAPACK_LIBS ?= -lscalapack-openmpi
ELPA_LIBS ?= -lelpa

all: $(SCALAPACK_LIBRARY)

$(SCALAPACK_LIBRARY).$(VERSION): $(call objects,$(call sources,blas/scalapack)) $(SCALAPACK_CLIENT)
	$(call making,LD) $(SHARED) -Wl,-soname,libblasmux_scalapack.so.0 -Wl,-rpath,'$$ORIGIN' $^ -ldl -o $@

$(SCALAPACK_LIBRARY): $(SCALAPACK_LIBRARY).$(VERSION)
	$(call making,LN) ln -sf $(<F) $@.0 && ln -sf $(@F).0 $@
