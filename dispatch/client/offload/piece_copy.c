/* Turns a piece's block of elements into addresses and pitches in bytes. */
#include "client/offload/piece_copy.h"

#include "client/offload/screen.h"

struct copy_task piece_task_describe(const struct pipeline *pipeline, const struct call *call,
                                     const struct plan_piece *piece, const struct wire_copy *copy,
                                     bool upload)
{
    struct shape shape =
        upload ? call_shape(call, piece->operand) : call_result_shape(call, piece->operand);
    char *own = call_element(call, piece->operand, piece->block.row, piece->block.col);
    char *staged = pipeline->connection->staging + copy->host_offset;
    int64_t own_pitch = call->matrix[piece->operand].ld * shape.element_bytes;
    return (struct copy_task){TASK_STREAM,
                              call->type,
                              shape,
                              piece->block,
                              upload ? staged : own,
                              upload ? own : staged,
                              upload ? copy->host_pitch : own_pitch,
                              upload ? own_pitch : copy->host_pitch,
                              .scans = upload && !pipeline->request.pooled_outputs &&
                                       screen_wants(call, piece->operand),
                              .timed = pipeline->trace.out != NULL};
}

bool piece_use_region(const struct pipeline *pipeline, const struct call *call,
                      const struct region_use *region, const struct plan_piece *piece,
                      struct ring_entry *entry)
{
    if (region->index == REGION_STAGING)
        return false;
    struct shape shape = call_shape(call, piece->operand);
    struct block block = piece->block;
    int64_t pitch = call->matrix[piece->operand].ld * shape.element_bytes;
    bool on_edge =
        shape.part && block.row < block.col + block.cols && block.col < block.row + block.rows;
    if (pitch > STEP_MAX_PITCH || (on_edge && !pipeline->request.pooled_outputs))
        return false;
    entry->copy =
        (struct wire_copy){region->index,
                           call_element(call, piece->operand, block.row, block.col) - region->base,
                           pitch,
                           piece->device_offset,
                           piece->device_pitch,
                           block.rows * shape.element_bytes,
                           block.cols};
    entry->taken_bytes = 0;
    return true;
}
