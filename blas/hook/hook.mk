# The module that blasmux_install loads.

HOOK_MODULE := lib/blasmux/blasmux-hook.so
INSTALLED_BINARIES += $(BUILD)/$(HOOK_MODULE):$(HOOK_MODULE)

all: $(BUILD)/$(HOOK_MODULE)

$(BUILD)/$(HOOK_MODULE): $(call objects,blas/hook/hook.c)
	$(call making,LD) $(SHARED) $^ -o $@
