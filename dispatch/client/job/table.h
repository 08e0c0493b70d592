/* The job's table: which side each recent call ran on, by its fingerprint. It lies in shared memory
 * and has no lock, so a process that is stopped or killed at any point holds up nobody. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

/* An entry lasts until at least this many further ones were made since it was last looked up. */
enum { TABLE_KEPT = 1 << 17 };

/* An entry only ever moves down this list, and never between the last two. */
enum side_state {
    STATE_UNKNOWN,
    STATE_TRYING, /* a call is on its way to the GPU, and none has a result yet */
    STATE_ON_GPU,
    STATE_ON_CPU
};

struct table_entry {
    enum side_state state;
    uint8_t detail; /* the GPU's place in the job's list, or the reason for the CPU */
};

/* It starts as zero bytes. */
struct job_table {
    _Atomic uint64_t entries_made;
    _Atomic uint64_t halves[2][2 * TABLE_KEPT];
};

/* Moves the entry on to the proposal if it may go there, and returns what it then is. A proposal of
 * STATE_UNKNOWN only looks. */
struct table_entry job_table_update(struct job_table *table, uint64_t fingerprint,
                                    struct table_entry proposal);
