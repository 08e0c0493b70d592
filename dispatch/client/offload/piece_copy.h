/* Describes the copies that move one piece, for uploads and downloads alike: the host's copy
 * between a matrix and staging, or the device's copy straight from or to a region. */
#pragma once

#include "client/offload/state.h"

/* Returns a TASK_STREAM that copies the piece of one of `call`'s matrices to the staging that
 * `copy` names, or back unless `upload`. */
struct copy_task piece_task_describe(const struct pipeline *pipeline, const struct call *call,
                                     const struct plan_piece *piece, const struct wire_copy *copy,
                                     bool upload);

/* If the device can reach the piece in `region`, fills in `entry` for that copy, which takes no
 * staging, and returns true. The device moves whole rectangles, so a piece that crosses the
 * diagonal of a triangle in the program's own memory must go through staging. */
bool piece_use_region(const struct pipeline *pipeline, const struct call *call,
                      const struct region_use *region, const struct plan_piece *piece,
                      struct ring_entry *entry);

static inline void piece_task_trace(struct pipeline *pipeline, enum stage stage,
                                    const struct copy_task *task)
{
    if (task->timed)
        trace_span(&pipeline->trace, stage, (struct span){task->start_ns, task->end_ns});
}
