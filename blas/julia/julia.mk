# Julia calls LAPACK too, so lookup.c is linked only into the libraries that export LAPACK's names.

$(BUILD)/lib/libblasmux.so.$(VERSION) $(BUILD)/lib/libblasmux_preload.so.0: $(call objects,$(call sources,blas/julia))
