# make install, uninstall, dist, deb, rpm and wheel. The installed tree can be moved as a whole.

PREFIX ?= /usr/local
TARGET = $(DESTDIR)$(PREFIX)
FILL = sed 's/@VERSION@/$(VERSION)/'

# Each entry is SOURCE:PLACE, with PLACE relative to PREFIX. In a text, @VERSION@ is replaced by the version.
# A binary that was not built is skipped. For a link, SOURCE is what the link points to.
INSTALLED_BINARIES += $(foreach file,bin/blasmux bin/blasmuxd lib/libblasmux.so.$(VERSION) lib/blasmux/libblas.so.3 \
	lib/libblasmux_scalapack.so.$(VERSION) lib/blasmux/blasmux-cuda.so lib/blasmux/blasmux-cusolver.so,$(BUILD)/$(file):$(file))
INSTALLED_TEXTS += include/blasmux.h:include/blasmux.h include/blasmux.f90:include/blasmux.f90 \
	packaging/blasmux.pc:lib/pkgconfig/blasmux.pc \
	packaging/blasmux-scalapack.pc:lib/pkgconfig/blasmux-scalapack.pc \
	packaging/blasmux-config.cmake:lib/cmake/blasmux/blasmux-config.cmake \
	packaging/blasmux-config-version.cmake:lib/cmake/blasmux/blasmux-config-version.cmake \
	packaging/link-first.cmake:lib/cmake/blasmux/link-first.cmake \
	packaging/modulefile:share/modulefiles/blasmux/$(VERSION) \
	packaging/blasmuxd@.service:share/systemd/user/blasmuxd@.service \
	$(foreach page,$(wildcard docs/man/*),$(page):share/man/man$(subst .,,$(suffix $(page)))/$(notdir $(page))) \
	$(foreach page,README.md CHANGELOG.md include/blasmux.h $(wildcard docs/*.md docs/*.svg examples/*.c examples/*.f90),$(page):share/doc/blasmux/$(page))
INSTALLED_LINKS += libblasmux.so.$(VERSION):lib/libblasmux.so.0 libblasmux.so.0:lib/libblasmux.so \
	libblasmux_scalapack.so.$(VERSION):lib/libblasmux_scalapack.so.0 libblasmux_scalapack.so.0:lib/libblasmux_scalapack.so \
	libblas.so.3:lib/blasmux/libblas.so
OWN_DIRECTORIES := lib/blasmux lib/cmake/blasmux share/modulefiles/blasmux \
	$(addprefix share/doc/blasmux/,docs examples include) share/doc/blasmux

.PHONY: install uninstall dist deb rpm
install: all
	@set -e; for pair in $(INSTALLED_BINARIES); do \
		[ ! -e "$${pair%:*}" ] || install -D -m 755 "$${pair%:*}" "$(TARGET)/$${pair##*:}"; done
	@set -e; for pair in $(INSTALLED_TEXTS); do \
		$(FILL) "$${pair%:*}" | install -D -m 644 /dev/stdin "$(TARGET)/$${pair##*:}"; done
	@set -e; for pair in $(INSTALLED_LINKS); do ln -sf "$${pair%:*}" "$(TARGET)/$${pair##*:}"; done
	@echo "Installed in $(TARGET). Try: $(PREFIX)/bin/blasmux doctor"

uninstall:
	@for pair in $(INSTALLED_BINARIES) $(INSTALLED_TEXTS) $(INSTALLED_LINKS); do rm -f "$(TARGET)/$${pair##*:}"; done
	@for own in $(OWN_DIRECTORIES); do \
		[ ! -d "$(TARGET)/$$own" ] || rmdir --ignore-fail-on-non-empty "$(TARGET)/$$own"; done

# A checkout archives its last commit. An unpacked archive has no .git, and archives these entries as they are.
# It must not ask git, which would answer for any repository around it. tests/install checks that the list is whole.
DIST_ENTRIES := .ci .clang-format .clang-tidy .gitignore CHANGELOG.md Makefile README.md bench blas dispatch docs \
	examples include packaging pyproject.toml ruff.toml scripts tests
DIST := $(BUILD)/blasmux-$(VERSION).tar.gz

dist:
	@mkdir -p $(BUILD)
ifneq ($(wildcard .git),)
	git archive --prefix=blasmux-$(VERSION)/ -o $(DIST) HEAD
else
	tar -czf $(DIST) --sort=name --owner=root:0 --group=root:0 --exclude=__pycache__ \
		--transform='s|^|blasmux-$(VERSION)/|' $(DIST_ENTRIES)
endif

deb: all
	rm -rf $(BUILD)/deb
	$(MAKE) install PREFIX=/usr DESTDIR=$(abspath $(BUILD))/deb
	packaging/make-deb $(BUILD)/deb $(VERSION) $(shell $(CC) -print-multiarch) $(BUILD)

rpm: dist
	$(FILL) packaging/blasmux.spec >$(BUILD)/blasmux.spec
	MAKEFLAGS= rpmbuild -bb $(RPMFLAGS) --define '_topdir $(abspath $(BUILD))/rpm' --define '_sourcedir $(abspath $(BUILD))' \
		--define '_rpmdir $(abspath $(BUILD))' $(BUILD)/blasmux.spec

PYTHON ?= python3
WHEEL_LICENSES ?= /usr/share/doc/%[0-9]*/copyright

# pip fetches the tools named in pyproject.toml and calls packaging/wheel/backend.py, which runs `make wheel-pack`.
.PHONY: wheel wheel-pack wheel-glibc-2.28
wheel:
	rm -f $(BUILD)/blasmux-*.whl
	WHEEL_REDISTRIBUTABLE=1 $(PYTHON) -m pip wheel -q --no-deps --wheel-dir $(BUILD) .
	@ls $(BUILD)/blasmux-*.whl

# pip shows a build's output only if it fails, so what `make` merely warns of is an error here.
wheel-pack:
	$(if $(HAS_HWLOC),,$(error $(CC) is missing, or cannot find hwloc's headers (libhwloc-dev or hwloc-devel), which blasmuxd needs))
	$(if $(HAS_CUSOLVER),,$(error No CUDA toolkit with cuBLAS and cuSOLVER in $(CUDA_HOME). Set CUDA_HOME, or install a built wheel))
	rm -rf $(BUILD)/wheel
	$(MAKE) install DESTDIR= PREFIX=$(BUILD)/wheel
	WHEEL_LICENSES='$(WHEEL_LICENSES)' packaging/wheel/pack $(BUILD)/wheel $(VERSION) "$$WHEEL_OUTPUT"

# RHEL 8's versions of gcc and glibc from conda-forge, for x86-64, and the licence texts of what the wheel bundles.
# hwloc needs libxml2. We pin a build of libxml2 that does not need ICU, which the wheel would have to bundle too.
OLDEST_TOOLS := $(abspath $(BUILD))/oldest/tools
$(OLDEST_TOOLS)/licenses:
	rm -rf $(@D)
	micromamba create -q -y -p $(@D) -c conda-forge gcc_impl_linux-64=8 sysroot_linux-64=2.28 \
		libhwloc=2.4 libxml2=2.13.9=h2cb61b6_0 libopenblas
	mkdir $@
	for library in libhwloc libxml2 libiconv liblzma; do \
		cp -R "$$(sed -n 's/.*"extracted_package_dir": "\(.*\)".*/\1/p' $(@D)/conda-meta/$$library-[0-9]*.json)/info/licenses" $@/$$library; done

wheel-glibc-2.28: $(OLDEST_TOOLS)/licenses
	$(MAKE) wheel BUILD=$(BUILD)/glibc-2.28 CC=$(OLDEST_TOOLS)/bin/x86_64-conda-linux-gnu-gcc WHEEL_LICENSES='$</%/*' \
		CPPFLAGS='-isystem $(OLDEST_TOOLS)/include' LDFLAGS='-L$(OLDEST_TOOLS)/lib -Wl,-rpath,$(OLDEST_TOOLS)/lib'
