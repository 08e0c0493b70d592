/* The buffer is kept for the next call, but the kernel may take its pages back in between. */
#include "client/gather.h"

#include <sys/mman.h>

#define HUGE_PAGE_BYTES (2 * MIB)

static struct job job_of_operand(const struct call *call, enum operand operand, struct shape shape)
{
    return (struct job){.type = call->type,
                        .shape = shape,
                        .block = {0, 0, shape.rows, shape.cols},
                        .from = call->matrix[operand].data,
                        .from_pitch = call->matrix[operand].ld * shape.element_bytes};
}

/* LAPACK rescales a matrix whose squares would overflow or vanish, and passes NaN on. cuSOLVER
 * promises neither. */
static bool operand_is_tame(struct crew *crew, const struct call *call, enum operand operand)
{
    struct shape shape = call_shape(call, operand);
    if (!shape.is_input)
        return true;
    struct job job = job_of_operand(call, operand, shape);
    job.kind = JOB_SCAN;
    job.real_diagonal = shape.part && call_has_real_diagonal(call);
    crew_submit(crew, &job);
    crew_finish(crew, &job);
    bool single = type_is_single(call->type);
    int64_t exponent = (int64_t)job.exponent - (single ? 127 : 1023);
    int64_t bound = single ? 50 : 480;
    return exponent < bound && (exponent > -bound || operand == OPERAND_C);
}

static bool buffer_reserve(struct desk *desk, int64_t bytes)
{
    if (bytes <= desk->gather_bytes)
        return true;
    char *old = desk->gather;
    desk->gather = NULL; /* first, in case another thread forks */
    if (old)
        munmap(old, (size_t)desk->gather_bytes);
    bytes = round_up(bytes, HUGE_PAGE_BYTES);
    char *fresh =
        mmap(NULL, (size_t)bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    desk->gather_bytes = fresh == MAP_FAILED ? 0 : bytes;
    if (fresh == MAP_FAILED)
        return false;
    madvise(fresh, (size_t)bytes, MADV_HUGEPAGE);
    desk->gather = fresh;
    return true;
}

enum reason gather_prepare(struct desk *desk, const struct call *call, struct call *gathered)
{
    if (!operand_is_tame(&desk->crew, call, OPERAND_A) ||
        !operand_is_tame(&desk->crew, call, OPERAND_C))
        return REASON_NOT_FINITE;
    int64_t offsets[OPERAND_COUNT + 1] = {0};
    for (enum operand operand = 0; operand < OPERAND_COUNT; operand++) {
        struct shape shape = call_shape(call, operand);
        offsets[operand + 1] =
            offsets[operand] +
            (shape.is_output ? plan_block_bytes(shape.rows, shape.cols, shape.element_bytes) : 0);
    }
    if (!buffer_reserve(desk, offsets[OPERAND_COUNT]))
        return REASON_NO_MEMORY;
    *gathered = *call;
    for (enum operand operand = 0; operand < OPERAND_COUNT; operand++) {
        struct shape shape = call_shape(call, operand);
        gathered->matrix[operand] =
            (struct matrix){desk->gather + offsets[operand],
                            plan_pitch(shape.rows * shape.element_bytes) / shape.element_bytes};
    }
    return REASON_NONE;
}

void gather_finish(struct desk *desk, const struct call *call, const struct call *gathered,
                   bool commit)
{
    for (enum operand operand = 0; operand < OPERAND_COUNT && commit; operand++) {
        struct shape shape = call_result_shape(call, operand);
        if (!shape.is_output)
            continue;
        struct job job = job_of_operand(gathered, operand, shape);
        job.kind = JOB_STREAM;
        job.to = call->matrix[operand].data;
        job.to_pitch = call->matrix[operand].ld * shape.element_bytes;
        crew_submit(&desk->crew, &job);
        crew_finish(&desk->crew, &job);
    }
    if (desk->gather_bytes > 16 * HUGE_PAGE_BYTES)
        madvise(desk->gather, (size_t)desk->gather_bytes, MADV_FREE);
}
