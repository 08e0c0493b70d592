/* Lays out the outputs that overwrite an input in one anonymous mapping, and copies them from there
 * to the caller. */
#include "client/offload/result_buffer.h"

#include <sys/mman.h>

#include "client/host/free_memory.h"
#include "client/host/memory.h"
#include "client/plan/plan.h"

/* A buffer that is kept between calls holds on to this many bytes, and the kernel may reclaim the
 * pages beyond (MADV_FREE). So a call that needs no more does not have to check free memory. */
#define RESIDENT_BYTES (32 * MIB)

void result_buffer_free(struct result_buffer *buffer)
{
    struct result_buffer old = *buffer;
    /* Cleared before the munmap, or the child of another thread's fork could unmap it again. */
    *buffer = (struct result_buffer){0};
    if (old.base)
        munmap(old.base, (size_t)old.bytes);
}

static bool buffer_map(struct result_buffer *buffer, int64_t bytes)
{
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

/* Makes the buffer hold `bytes`, or frees it and returns false. It takes at most half of this
 * rank's share of free memory, since other threads and ranks go on allocating. */
static bool buffer_reserve(struct result_buffer *buffer, int64_t bytes)
{
    if (bytes <= min64(buffer->bytes, RESIDENT_BYTES))
        return true;
    if (bytes > buffer->bytes)
        result_buffer_free(buffer);
    int64_t free_bytes = free_memory_bytes("");
    if (bytes <= free_memory_share(free_bytes, 1) / 2 &&
        (buffer->base || buffer_map(buffer, bytes)) &&
        free_memory_take("", buffer->base, bytes, free_bytes))
        return true;
    result_buffer_free(buffer);
    return false;
}

static bool output_is_buffered(const struct call *call, enum operand output)
{
    bool overwrites = false;
    for (enum operand input = 0; input < OPERAND_COUNT && !overwrites; input++)
        overwrites = call->matrix[input].data == call->matrix[output].data &&
                     call_shape(call, input).is_input;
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
        if (offsets[operand + 1] > offsets[operand])
            results->matrix[operand] =
                (struct matrix){buffer->base + offsets[operand],
                                plan_pitch(shape.rows * shape.element_bytes) / shape.element_bytes};
    }
    return true;
}

void result_buffer_commit(struct copy_workers *workers, const struct call *call,
                          const struct call *results)
{
    for (enum operand operand = 0; operand < OPERAND_COUNT; operand++) {
        if (!output_is_buffered(call, operand))
            continue;
        struct shape shape = call_result_shape(results, operand);
        struct copy_task task = copy_task_over(results, operand, shape);
        task.kind = TASK_STREAM;
        task.to = call->matrix[operand].data;
        task.to_pitch = call->matrix[operand].ld * shape.element_bytes;
        copy_workers_run(workers, &task);
    }
}

void result_buffer_trim(struct result_buffer *buffer)
{
    if (!buffer->base)
        return;
    if (host_address_space_is_limited() || !free_memory_is_ample(buffer->bytes, 1))
        result_buffer_free(buffer);
    else if (buffer->bytes > RESIDENT_BYTES)
        madvise(buffer->base + RESIDENT_BYTES, (size_t)(buffer->bytes - RESIDENT_BYTES), MADV_FREE);
}
