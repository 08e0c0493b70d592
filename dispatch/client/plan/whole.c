/* Plans for the operations that are never tiled, which are LAPACK's. Part 0 uploads every input.
 * Part 1, which waits for the inputs to be screened, has the one run and the downloads. */
#include "client/plan/whole.h"

#include "client/plan/steps.h"

void whole_plan_tile(struct plan *plan, int64_t room_bytes, int64_t limit_bytes)
{
    (void)room_bytes;
    (void)limit_bytes;
    const struct call *call = plan->call;
    for (enum operand operand = 0; operand < OPERAND_COUNT; operand++) {
        struct shape shape = call_shape(call, operand);
        if (max64(call->m, call->n) > SOLVER_MAX_ELEMENTS ||
            shape.rows * shape.cols > SOLVER_MAX_ELEMENTS ||
            plan_pitch(shape.rows * shape.element_bytes) > STEP_MAX_PITCH) {
            plan->device_bytes = INT64_MAX;
            return;
        }
        plan->device_bytes += plan_block_bytes(shape.rows, shape.cols, shape.element_bytes);
    }
}

struct wire_run whole_plan_describe(const struct plan *plan)
{
    struct wire_run run = wire_run_describe(plan->call);
    for (enum operand operand = 0; operand < OPERAND_COUNT; operand++) {
        struct shape shape = call_shape(plan->call, operand);
        run.ld[operand] =
            (int32_t)(plan_pitch(shape.rows * shape.element_bytes) / shape.element_bytes);
    }
    return run;
}

static void uploads_emit(const struct plan *plan, struct sink *sink)
{
    int64_t offset = 0;
    for (enum operand operand = 0; operand < OPERAND_COUNT; operand++) {
        struct shape shape = call_shape(plan->call, operand);
        struct slot *slot = &sink->slots[operand];
        *slot = (struct slot){.offset = offset,
                              .pitch = plan_pitch(shape.rows * shape.element_bytes),
                              .operand = operand,
                              .block = {0, 0, shape.rows, shape.cols}};
        offset += plan_block_bytes(shape.rows, shape.cols, shape.element_bytes);
        if (shape.is_input)
            slot_upload(plan, sink, slot);
    }
}

bool whole_plan_emit(const struct plan *plan, struct sink *sink, int64_t part)
{
    sink->awaits_screening = part == 0;
    if (part == 0) {
        uploads_emit(plan, sink);
        return true;
    }
    struct slot_position positions[OPERAND_COUNT] = {{0}};
    for (enum operand operand = 0; operand < OPERAND_COUNT; operand++)
        positions[operand].slot = sink->slots[operand].block.rows ? &sink->slots[operand] : NULL;
    run_emit(sink, plan->call, positions);
    for (enum operand operand = 0; operand < OPERAND_COUNT; operand++)
        if (call_result_shape(plan->call, operand).is_output)
            slot_download(plan, sink, &sink->slots[operand]);
    return false;
}
