/* The job's table: which side each recent call ran on, by its fingerprint. It lies in shared memory
 * and has no lock, so a process that is stopped or killed at any point holds up nobody. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

/* An entry is kept until at least this many further entries have been made since it was last looked
 * up. */
enum { TABLE_KEPT = 1 << 17 };

/* An entry's state only moves down this list, and the last two are final. */
enum side_state {
    STATE_UNKNOWN,
    STATE_TRYING, /* a call is on its way to the GPU, and none has a result yet */
    STATE_ON_GPU,
    STATE_ON_CPU
};

struct table_entry {
    enum side_state state;
    uint8_t detail; /* an index in job_shared.gpus, or with STATE_ON_CPU an enum reason */
};

/* It starts as zero bytes. */
struct job_table {
    _Atomic uint64_t entries_made;              /* divided by TABLE_KEPT, the current generation */
    _Atomic uint64_t halves[2][2 * TABLE_KEPT]; /* the slots of even and of odd generations */
};

/* Atomically sets the fingerprint's entry to `proposal`, if side_state allows that move, and
 * returns the resulting entry. A proposal of STATE_UNKNOWN is a look-up. */
struct table_entry job_table_update(struct job_table *table, uint64_t fingerprint,
                                    struct table_entry proposal);
