/* Lays those outputs out in one mapping, and copies them home. */
#include "client/offload/result_buffer.h"

#include <sys/mman.h>

#include "client/plan/plan.h"

void result_buffer_free(struct result_buffer *buffer)
{
    struct result_buffer old = *buffer;
    *buffer = (struct result_buffer){0}; /* first, in case another thread forks */
    if (old.base)
        munmap(old.base, (size_t)old.bytes);
}

static bool buffer_reserve(struct result_buffer *buffer, int64_t bytes)
{
    if (bytes <= buffer->bytes)
        return true;
    result_buffer_free(buffer);
    bytes = round_up(bytes, HUGE_PAGE_BYTES);
    char *fresh =
        mmap(NULL, (size_t)bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (fresh == MAP_FAILED)
        return false;
    madvise(fresh, (size_t)bytes, MADV_HUGEPAGE);
    buffer->bytes = bytes;
    buffer->base = fresh;
    return true;
}

static bool output_is_buffered(const struct call *call, enum operand output)
{
    bool overwrites = false;
    for (enum operand input = 0; input < OPERAND_COUNT; input++)
        overwrites |= call_shape(call, input).is_input &&
                      call->matrix[input].data == call->matrix[output].data;
    return overwrites && call_result_shape(call, output).is_output;
}

bool result_buffer_prepare(struct result_buffer *buffer, const struct call *call,
                           struct call *results)
{
    int64_t offsets[OPERAND_COUNT + 1] = {0};
    for (enum operand operand = 0; operand < OPERAND_COUNT; operand++) {
        struct shape shape = call_shape(call, operand);
        offsets[operand + 1] =
            offsets[operand] + (output_is_buffered(call, operand)
                                    ? plan_block_bytes(shape.rows, shape.cols, shape.element_bytes)
                                    : 0);
    }
    if (!buffer_reserve(buffer, offsets[OPERAND_COUNT]))
        return false;
    for (enum operand operand = 0; operand < OPERAND_COUNT; operand++) {
        struct shape shape = call_shape(call, operand);
        if (output_is_buffered(call, operand))
            results->matrix[operand] =
                (struct matrix){buffer->base + offsets[operand],
                                plan_pitch(shape.rows * shape.element_bytes) / shape.element_bytes};
    }
    return true;
}

void result_buffer_commit(struct copy_pool *copy_pool, const struct call *call,
                          const struct call *results)
{
    for (enum operand operand = 0; operand < OPERAND_COUNT; operand++) {
        if (!output_is_buffered(call, operand))
            continue;
        struct shape shape = call_result_shape(results, operand);
        struct job job = job_over(results, operand, shape);
        job.kind = JOB_STREAM;
        job.to = call->matrix[operand].data;
        job.to_pitch = call->matrix[operand].ld * shape.element_bytes;
        copy_pool_run(copy_pool, &job);
    }
}

void result_buffer_rest(struct result_buffer *buffer)
{
    if (buffer->bytes > 16 * HUGE_PAGE_BYTES)
        madvise(buffer->base, (size_t)buffer->bytes, MADV_FREE);
}
