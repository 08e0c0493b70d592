/* Checks what clients send before the server uses it. Each number is bounded before it enters any
 * arithmetic, so none of it can overflow. */
#include "server/check.h"

#include <string.h>

#include "base/clock.h"
#include "routines/validate.h"

static bool within(int64_t value, int64_t low, int64_t high)
{
    return value >= low && value <= high;
}

const char *check_message(struct message *message, bool attached, bool has_fd)
{
    message->program[PROGRAM_NAME_BYTES - 1] = '\0';
    switch (message->kind) {
    case MESSAGE_ATTACH:
    case MESSAGE_STATUS:
    case MESSAGE_STOP:
    case MESSAGE_HOLD:
        return attached || has_fd ? "a greeting out of place" : NULL;
    case MESSAGE_SHARE:
    case MESSAGE_FORGET:
        if (!attached || has_fd != (message->kind == MESSAGE_SHARE))
            return "a region out of place";
        return within(message->region, 1, MAX_REGIONS - 1) ? NULL : "no such region";
    default:
        return "an unknown message";
    }
}

const char *check_request(const struct request *request)
{
    bool sound =
        within(request->bytes, 1, INT64_C(1) << 50) &&
        within(request->device_ns, 0, 86400 * SECOND) &&
        within(request->flags, 0,
               REQUEST_EXPRESS | REQUEST_TF32 | REQUEST_TIMED | REQUEST_SOLVE | REQUEST_ALONE) &&
        !((request->flags & REQUEST_EXPRESS) && (request->flags & REQUEST_SOLVE));
    return sound ? NULL : "a request out of range";
}

/* Whether `height` rows of `width` bytes, `pitch` apart from `offset` on, lie within `bytes`. The
 * caller has bounded width and height below 2^31, and the pitch so that its product with the height
 * cannot overflow. */
static bool rows_fit(int64_t offset, int64_t pitch, int64_t width, int64_t height, int64_t bytes)
{
    return within(offset, 0, bytes) && (height - 1) * pitch + width <= bytes - offset;
}

static const char *check_copy(const struct wire_copy *copy, bool upload,
                              const struct bounds *bounds, struct transfer *transfer)
{
    *transfer = (struct transfer){.upload = upload};
    if (copy->width == 0)
        return NULL;
    if (!within(copy->width, 1, STEP_MAX_BYTES) ||
        !within(copy->height, 1, STEP_MAX_BYTES / copy->width))
        return "a copy of a size out of range";
    if (!within(copy->host_pitch, copy->width, STEP_MAX_PITCH) ||
        !within(copy->device_pitch, copy->width, STEP_MAX_PITCH))
        return "a pitch out of range";
    if (!within(copy->region, 0, MAX_REGIONS - 1))
        return "no such region";
    const struct region *region = &bounds->regions[copy->region];
    if (!upload && copy->region != REGION_STAGING && !region->scratch)
        return "a download to the program's own memory";
    if (!rows_fit(copy->host_offset, copy->host_pitch, copy->width, copy->height, region->bytes))
        return "a copy outside its region";
    if (!rows_fit(copy->device_offset, copy->device_pitch, copy->width, copy->height,
                  bounds->grant_bytes))
        return "a copy outside its grant";
    *transfer = (struct transfer){region->host + copy->host_offset,
                                  bounds->grant + copy->device_offset,
                                  copy->host_pitch,
                                  copy->device_pitch,
                                  copy->width,
                                  copy->height,
                                  upload};
    return NULL;
}

static const char *check_operation(struct call *call, bool solves)
{
    if (call->op >= OP_COUNT || call->type >= TYPE_COUNT ||
        (call_is_whole(call) ? !solves : !call_operation(call)->is_kernel))
        return "no such operation";
    int64_t edge = call_is_whole(call) ? SOLVER_MAX_ELEMENTS : STEP_MAX_EDGE;
    if (!within(call->m, 1, edge) || !within(call->n, 1, edge) || !within(call->k, 1, edge))
        return "a size out of range";
    struct call completed = *call;
    call_complete_dimensions(&completed);
    if (completed.m != call->m || completed.n != call->n || completed.k != call->k ||
        !call_is_consistent(call))
        return "an invalid argument";
    call->count = completed.count;
    return !call_is_whole(call) && call_flops(call) > STEP_MAX_FLOPS ? "too long a run" : NULL;
}

static const char *check_run(const struct wire_run *run, const struct bounds *bounds,
                             struct call *call)
{
    *call = (struct call){run->op,          run->type,         .m = run->m,
                          .n = run->n,      .k = run->k,       .first = run->first,
                          .low = run->low,  .high = run->high, .alpha = run->alpha,
                          .beta = run->beta};
    memcpy(call->flags, run->flags, sizeof call->flags);
    for (enum operand operand = 0; operand < OPERAND_COUNT; operand++)
        call->matrix[operand].ld = run->ld[operand];
    const char *fault = check_operation(call, bounds->solves);
    if (fault)
        return fault;
    if (run->to_staging && !call_operation(call)->writes_host)
        return "a run that may not write to staging";
    const struct region *staging = &bounds->regions[REGION_STAGING];
    for (enum operand operand = 0; operand < OPERAND_COUNT; operand++) {
        struct shape shape = call_shape(call, operand);
        bool staged = run->to_staging && operand == OPERAND_C;
        int64_t offset = run->offset[operand];
        if (!shape.rows)
            continue;
        if (shape.rows * shape.cols > SOLVER_MAX_ELEMENTS ||
            run->ld[operand] > STEP_MAX_PITCH / shape.element_bytes)
            return "an operand too large";
        if (run->ld[operand] < shape.rows)
            return "an invalid argument";
        /* A misaligned access is a sticky CUDA error, which would break the context for all
         * clients. */
        if (offset % shape.element_bytes != 0)
            return "a misaligned operand";
        if (!rows_fit(offset, run->ld[operand] * shape.element_bytes,
                      shape.rows * shape.element_bytes, shape.cols,
                      staged ? staging->bytes : bounds->grant_bytes))
            return "an operand outside its grant";
        call->matrix[operand].data = (staged ? staging->device : bounds->grant) + offset;
    }
    return NULL;
}

const char *check_solve(const struct wire_run *run, int64_t grant_bytes, struct call *call)
{
    /* cuSOLVER's workspace queries want addresses, but never dereference them. */
    static _Alignas(256) char nowhere[256];
    struct wire_run placed = *run;
    memset(placed.offset, 0, sizeof placed.offset);
    placed.to_staging = false;
    const char *fault =
        check_run(&placed, &(struct bounds){nowhere, grant_bytes, &(struct region){0}, true}, call);
    return fault || call_is_whole(call) ? fault : "no such operation";
}

const char *check_step(const struct step *step, enum queue queue, const struct bounds *bounds,
                       struct work *work)
{
    memcpy(work->after, step->after, sizeof work->after);
    work->begins_chain = step->begins_chain != 0;
    work->to_staging = queue == QUEUE_RUN && step->run.to_staging;
    return queue == QUEUE_RUN
               ? check_run(&step->run, bounds, &work->call)
               : check_copy(&step->copy, queue == QUEUE_UPLOAD, bounds, &work->transfer);
}

const char *check_pivots(const int32_t *pivots, int64_t count, int64_t order)
{
    for (int64_t i = 0; i < count; i++)
        if (!within(pivots[i], 1, order))
            return "a pivot out of range";
    return NULL;
}
