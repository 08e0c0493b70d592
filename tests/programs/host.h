/* Ways in which a host program makes life hard for a library. `host NAME` runs one, and gives
 * status 0 only if every call was right. */
#pragma once

#include <stdbool.h>

#include "tests/support/problem.h"

#define REQUIRE(condition) require(condition, #condition, __LINE__)
void require(bool holds, const char *text, int line);

/* A checked, tiled call. A NULL route allows any. */
void call_expecting(const char *route);

void child_must_succeed(int child);
int entries_count(const char *directory);

void scenario_fork(void);
void scenario_fork_allocator(void);
void scenario_exec(void);
void scenario_exit(void);
void scenario_cancel(void);
void scenario_children(void);
void scenario_timer(void);
void scenario_signals(void);
void scenario_descriptors(void);
void scenario_closed_streams(void);
void scenario_traps(void);
void scenario_quiet(void);
void scenario_main_thread_ends(void);
void scenario_helpers_return(void);
void scenario_fork_devices(void);
void scenario_fork_during_search(void);
void scenario_barrier(void);
void scenario_fork_without_room(void);
void scenario_buffers(void);
void scenario_vectors(void);
void scenario_background(void);
