/* The pieces of one direction, uploads or downloads, and the ring buffer in staging that holds
 * their bytes. Space is allocated and freed in the order of the pieces. */
#pragma once

#include "client/copy/task.h"
#include "client/plan/plan.h"

/* How many steps of one queue the planner may emit beyond those that the client is done with. */
enum { LOOKAHEAD = 1024 };

struct staging_ring {
    /* How many pieces have reached each stage, in this order:
     * - emitted by the planner;
     * - staged: given an entry, and space in staging unless the piece lies in a region;
     * - posted: written to the channel as a step, an upload only after it has been packed;
     * - arrived, for downloads only: done by the server, and being committed;
     * - retired: the entry and the space are free again. */
    uint32_t emitted, staged, posted, arrived, retired;
    /* In bytes. The ring buffer starts at `base` in staging, and `head` counts from there. */
    int64_t base, size, head, used;
    struct ring_entry {
        struct copy_task task; /* the host's copy: packing or committing */
        struct wire_copy copy; /* the device's copy */
        int64_t taken_bytes;   /* this piece's part of `used`, with any gap before a wrap-around */
    } entries[RING_STEPS];     /* piece i has entry i % RING_STEPS */
    struct plan_piece pieces[LOOKAHEAD]; /* piece i is at i % LOOKAHEAD */
};

enum { STAGING_ALIGNMENT = 256 };

/* Allocates contiguous staging for piece number `staged`, and fills in its entry's `copy`. Returns
 * false if the ring buffer has no room yet. */
bool ring_allocate(struct staging_ring *ring, const struct plan_piece *piece,
                   int64_t element_bytes);

/* Writes the step of piece number `posted` into `steps`, one of the channel's queues, and returns
 * it. The server sees the step once the caller has stored the channel's `posted`. */
struct step *ring_post(struct staging_ring *ring, struct step steps[RING_STEPS]);

/* Frees the oldest piece's entry and staging. */
static inline void ring_retire(struct staging_ring *ring)
{
    ring->used -= ring->entries[ring->retired++ % RING_STEPS].taken_bytes;
}
