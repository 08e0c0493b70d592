# Private BLAS libraries of several conventions, a plugin on each, and a program that loads plugins.

# OpenBLAS reads this when it is loaded, which in the suite is before a test can set it.
suite: export OPENBLAS_NUM_THREADS = 1

HOSTS := $(BUILD)/tests/hosts
HOST_BUILDS := plain f2c wide
HOST_FLAGS_f2c := -DF2C
HOST_FLAGS_wide := -DWIDE
# A call at the end of a function is to be a jump.
HOST_LIBRARY = $(COMPILE) -O2 $(HOST_FLAGS_$*) $(LDFLAGS) -shared -Wl,--no-as-needed

test-programs: $(BUILD)/tests/loader $(BUILD)/tests/overtaken $(HOST_BUILDS:%=$(HOSTS)/%.so) \
	$(addprefix $(HOSTS)/,guarded.so $(HOST_BUILDS:%=bare-%.so) alias.so unlinked.so handling.so system.so relinked.so julia.so)

$(BUILD)/tests/loader $(BUILD)/tests/overtaken: $(BUILD)/tests/%: $(BUILD)/obj/tests/hosts/%.o
	$(call making,LD) $(LINK) $^ -ldl -o $@

$(HOSTS)/libown-%.so: tests/hosts/library.c tests/hosts/conventions.h
	$(call making,LD) $(HOST_LIBRARY) -DNAME='"$*"' -Wl,-soname,$(@F) $< -o $@

$(HOST_BUILDS:%=$(HOSTS)/%.so): $(HOSTS)/%.so: tests/hosts/plugin.c $(HOSTS)/libown-%.so
	$(call making,LD) $(HOST_LIBRARY) $^ -Wl,-rpath,'$$ORIGIN' -o $@

# Without the C library's start files, it does not tell blasmux that it has been loaded.
$(HOSTS)/bare-%.so: tests/hosts/plugin.c $(HOSTS)/libown-%.so
	$(call making,LD) $(HOST_LIBRARY) -nostartfiles $^ -Wl,-rpath,'$$ORIGIN' -o $@

# Its slots are read-only, and it has the older kind of hash table.
$(HOSTS)/guarded.so: tests/hosts/plugin.c $(HOSTS)/libown-wide.so
	$(call making,LD) $(HOST_LIBRARY) -DWIDE -fno-plt $^ -Wl,-z,now,-z,relro,--hash-style=sysv,-rpath,'$$ORIGIN' -o $@

# It knows its library by another name, as conda's packages do.
$(HOSTS)/alias.so: tests/hosts/plugin.c tests/hosts/library.c $(HOSTS)/libown-wide.so
	$(call making,LD) rm -f $(@D)/libother.so && \
		$(HOST_LIBRARY) -Wl,-soname,libother.so tests/hosts/library.c -o $(@D)/libother.so && \
		$(HOST_LIBRARY) -DWIDE $< $(@D)/libother.so -Wl,-rpath,'$$ORIGIN' -o $@ && \
		ln -sf libown-wide.so $(@D)/libother.so

# It needs a libblas.so.3, which has no LAPACK.
$(HOSTS)/system.so: tests/hosts/plugin.c | $(LIBRARIES)
	$(call making,LD) $(HOST_LIBRARY) $< $(BUILD)/lib/blasmux/libblas.so.3 -Wl,-z,lazy -o $@

$(HOSTS)/handling.so: tests/hosts/plugin.c | $(LIBRARIES)
	$(call making,LD) $(HOST_LIBRARY) -DHANDLER $< $(BUILD)/lib/blasmux/libblas.so.3 -Wl,-z,lazy -o $@

$(HOSTS)/unlinked.so: tests/hosts/plugin.c
	$(call making,LD) $(HOST_LIBRARY) -DNO_POINTER $< -Wl,-z,lazy -o $@

$(HOSTS)/relinked.so: tests/hosts/plugin.c | $(LIBRARIES)
	$(call making,LD) $(HOST_LIBRARY) $< -L$(BUILD)/lib -lblasmux -Wl,-rpath,'$$ORIGIN/../../lib' -o $@

$(HOSTS)/julia.so: tests/hosts/julia.c $(HOSTS)/libown-plain.so
	$(call making,LD) $(HOST_LIBRARY) $^ -Wl,-soname,libjulia-internal.so.1,-rpath,'$$ORIGIN' -ldl -o $@
