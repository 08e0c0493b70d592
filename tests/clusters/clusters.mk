# Stand-ins for what other systems have: an old kernel, NVIDIA's driver, and a clone that works under qemu-user.

test-programs: $(BUILD)/tests/old_kernel $(BUILD)/tests/clusters/libcuda.so.1

$(BUILD)/tests/old_kernel: $(call objects,tests/clusters/old_kernel.c)
	$(call making,LD) $(LINK) $^ -o $@

$(BUILD)/tests/qemu_clone.so: $(call objects,tests/clusters/qemu_clone.c)
	$(call making,LD) $(LINK) -shared $^ -ldl -o $@

$(BUILD)/tests/clusters/libcuda.so.1: $(call objects,tests/clusters/driver.c)
	$(call making,LD) $(LINK) -shared -Wl,-soname,$(@F) $^ -o $@
