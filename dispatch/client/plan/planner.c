/* Hands a call to the planner of its kind. */
#include "client/plan/planner.h"

#include <string.h>

#include "client/plan/product.h"
#include "client/plan/triangular.h"
#include "client/plan/whole.h"

/* A server keeps at least its memory limit divided by this free for new calls. Tiles are chosen to
 * fit in that reserve, so that a call never has to wait for another's memory. */
enum { RESERVE_DIVISOR = 32 };
/* Under a tiny limit the reserve would force tiles of a few elements, so they get at least this. */
#define LEAST_ROOM_BYTES (256 * KIB)

/* `tile` chooses the tiles and sets the arrangement that takes least memory. It aims to fit in
 * `room_bytes`, the reserve. `limit_bytes` is the server's whole limit. */
static const struct {
    void (*tile)(struct plan *plan, int64_t room_bytes, int64_t limit_bytes);
    void (*arrange)(struct plan *plan, int64_t memory_bytes);
    bool (*emit)(const struct plan *plan, struct sink *sink, int64_t part);
} planners[] = {
    [PLAN_PRODUCT] = {product_plan_tile, product_plan_arrange, product_plan_emit},
    [PLAN_TRIANGULAR] = {triangular_plan_tile, triangular_plan_arrange, triangular_plan_emit},
    [PLAN_WHOLE] = {whole_plan_tile, NULL, whole_plan_emit},
};

bool plan_tile(struct plan *plan, const struct call *call, int64_t limit_bytes)
{
    *plan = (struct plan){.call = call};
    plan->express = !call_is_whole(call) && call_total_bytes(call) <= (double)PLAN_EXPRESS_BYTES &&
                    max64(max64(call->m, call->n), call->k) <= STEP_MAX_EDGE;
    planners[call_operation(call)->plan].tile(
        plan, max64(limit_bytes / RESERVE_DIVISOR, LEAST_ROOM_BYTES), limit_bytes);
    plan->least_bytes = plan->device_bytes;
    return plan->least_bytes <= limit_bytes;
}

void plan_arrange(struct plan *plan, int64_t memory_bytes)
{
    plan->upload_bytes = call_bytes(plan->call, false);
    plan->leading_slices = 0;
    /* An express or LAPACK plan has only the arrangement that came with its tiles. */
    if (!plan->express && !call_is_whole(plan->call))
        planners[call_operation(plan->call)->plan].arrange(plan,
                                                           max64(memory_bytes, plan->least_bytes));
}

void plan_add_leading_slices(struct plan *plan, const struct rates *rates, int64_t memory_bytes,
                             bool crowded)
{
    if (call_operation(plan->call)->plan == PLAN_PRODUCT && !plan->express && !crowded)
        product_plan_add_leading_slices(plan, rates, memory_bytes);
}

void plan_rewind(const struct plan *plan, struct sink *sink)
{
    memset(sink->count, 0, sizeof sink->count);
    sink->use_clock = 0;
    sink->parts = 0;
    sink->chain_ended = sink->stopped = sink->awaits_screening = false;
    struct slot *slot = sink->slots;
    int64_t offset = 0;
    for (enum slot_kind kind = 0; kind < SLOT_KIND_COUNT; kind++) {
        for (int64_t i = 0; i < plan->slots[kind]; i++) {
            *slot++ = (struct slot){.offset = offset};
            offset += plan->slot_bytes[kind];
        }
    }
}

bool plan_emit_part(const struct plan *plan, struct sink *sink)
{
    return planners[call_operation(plan->call)->plan].emit(plan, sink, sink->parts++) &&
           !sink->stopped;
}
