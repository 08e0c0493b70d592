# make interleave [VISITS=N]: a client and a server whose every access to shared memory can be stopped,
# and the same for threads that time their calls.

WATCHED := $(BUILD)/watched
watched = $(patsubst $(BUILD)/obj/%,$(BUILD)/obj/watched/%,$(1)) $(call objects,tests/interleave/hooks.c)
HOOKED := -Wl,--wrap=mmap,--wrap=munmap,--wrap=memcpy,--wrap=memset

.PHONY: interleave
interleave:
	@$(MAKE) -j$(JOBS) $(WATCHED)/interleave $(WATCHED)/bin/blasmuxd $(WATCHED)/timers
	$(WATCHED)/timers
	tests/interleave/run $(BUILD) $(or $(VISITS),1)

$(BUILD)/obj/watched/%.o: %.c
	$(call making,CC) $(COMPILE) -O1 -fsanitize=thread --param tsan-instrument-func-entry-exit=0 -Wno-tsan \
		-U_FORTIFY_SOURCE -MMD -MP -c $< -o $@

$(WATCHED)/lib/libblasmux.so.0: $(BLAS) $(LAPACK) $(call watched,$(CLIENT)) $(CORE)
	$(call making,LD) $(SHARED) $(HOOKED) -Wl,-z,defs -Wl,-soname,$(@F) $^ -ldl -o $@

$(WATCHED)/bin/blasmuxd: $(call watched,$(SERVER)) $(CORE)
	$(call making,LD) $(LINK) $(HOOKED) $^ -lhwloc -lm -ldl -o $@

$(WATCHED)/interleave: $(call objects,tests/interleave/main.c tests/interleave/rival.c tests/programs/lone_grid.c) $(PROBLEMS) $(WATCHED)/lib/libblasmux.so.0
	$(call making,LD) $(LINK) -Wl,-rpath,'$$ORIGIN/lib' $^ -lm -ldl -o $@

$(WATCHED)/timers: $(call objects,tests/interleave/timers.c dispatch/protocol/reason.c) $(call objects,watched/dispatch/client/report/timer.c)
	$(call making,LD) $(LINK) -Wl,--wrap=clock_gettime $^ -o $@
