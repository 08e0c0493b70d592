/* Fuzzes the server's checks of messages, requests and steps. Any step that they accept must lie
 * inside the grant and the regions. */
#include <stdlib.h>
#include <string.h>

#include "server/check.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum { BYTES = 1 << 16 };

static char grant[BYTES], staging[BYTES], shared[BYTES];

static void must_lie_in(const char *area, const char *start, int64_t pitch, int64_t width,
                        int64_t height)
{
    double end = (double)((intptr_t)start - (intptr_t)area) + (double)(height - 1) * (double)pitch +
                 (double)width;
    if ((uintptr_t)start < (uintptr_t)area || pitch < width || width < 1 || height < 1 ||
        end > BYTES)
        abort();
}

static void step_try(const struct step *step, enum queue queue, bool solves)
{
    static const struct region regions[MAX_REGIONS] = {{staging, staging, BYTES},
                                                       {shared, shared, BYTES}};
    struct work work;
    if (check_step(step, queue, &(struct bounds){grant, BYTES, regions, solves}, &work))
        return;
    const struct transfer *t = &work.transfer;
    if (queue != QUEUE_RUN && t->width) {
        must_lie_in(grant, t->device, t->device_pitch, t->width, t->height);
        must_lie_in(queue == QUEUE_UPLOAD && step->copy.region ? shared : staging, t->host,
                    t->host_pitch, t->width, t->height);
    }
    for (enum operand operand = 0; queue == QUEUE_RUN && operand < OPERAND_COUNT; operand++) {
        struct shape shape = call_shape(&work.call, operand);
        const struct matrix *matrix = &work.call.matrix[operand];
        if (shape.rows)
            must_lie_in(operand == OPERAND_C && step->run.to_staging ? staging : grant,
                        matrix->data, matrix->ld * shape.element_bytes,
                        shape.rows * shape.element_bytes, shape.cols);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    union {
        struct step step;
        struct message message;
        struct request request;
    } input = {0};
    memcpy(&input, data, size < sizeof input ? size : sizeof input);
    for (enum queue queue = 0; queue < QUEUE_COUNT; queue++)
        step_try(&input.step, queue, size % 2);
    struct call call;
    if (!check_solve(&input.step.run, BYTES, &call) && !call_is_whole(&call))
        abort();
    if (!check_request(&input.request) && input.request.bytes < 1)
        abort();
    struct message *message = &input.message;
    if (!check_message(message, size % 2, size / 2 % 2) &&
        (!memchr(message->program, 0, sizeof message->program) ||
         ((message->kind == MESSAGE_SHARE || message->kind == MESSAGE_FORGET) &&
          (message->region < 1 || message->region >= MAX_REGIONS))))
        abort();
    return 0;
}
