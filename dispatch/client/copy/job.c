/* The only code that reads or writes a caller's matrices. It asks shape_clip about every column,
 * so padding, the other triangle and a unit diagonal are never touched. */
#include "client/copy/job.h"

#include <string.h>

#include "base/clock.h"
#include "base/sizes.h"
#include "client/copy/column.h"
#include "client/host/state.h"

/* Every thread should get a part of a piece, so that it leaves early; but each chunk costs a fence.
 */
#define SMALLEST_CHUNK_BYTES (64 * KIB)
#define LARGEST_CHUNK_BYTES (512 * KIB)

/* Streaming pays only for whole cache lines. */
enum { SHORT_COLUMN_BYTES = 256 };

struct job job_over(const struct call *call, enum operand operand, struct shape shape)
{
    return (struct job){JOB_READ,
                        call->type,
                        shape,
                        {0, 0, shape.rows, shape.cols},
                        .from = call->matrix[operand].data,
                        .from_pitch = call->matrix[operand].ld * shape.element_bytes};
}

int job_divide(struct job *job, int threads)
{
    int64_t column_bytes = job->block.rows * job->shape.element_bytes;
    int64_t chunk_bytes = clamp64(column_bytes * job->block.cols / threads, SMALLEST_CHUNK_BYTES,
                                  LARGEST_CHUNK_BYTES);
    job->chunk_cols =
        max64(divide_up(chunk_bytes, column_bytes), divide_up(job->block.cols, JOB_MAX_CHUNKS));
    job->chunk_cols = round_up(job->chunk_cols, COLUMNS_AT_ONCE);
    int chunks = (int)divide_up(job->block.cols, job->chunk_cols);
    atomic_store_explicit(&job->next, 0, memory_order_relaxed);
    atomic_store_explicit(&job->left, chunks, memory_order_relaxed);
    return chunks;
}

/* `skip` is the offset of an imaginary part to leave out, or -1. */
static void columns_scan(struct job *job, const struct columns *columns, int64_t skip)
{
    bool single = type_is_single(job->type);
    int64_t resume = skip < 0 ? 0 : skip + job->shape.element_bytes / 2;
    uint32_t (*exponent_find)(const char *, int64_t, bool) =
        job->skips_nans ? column_exponent_of_numbers : column_exponent;
    uint32_t found = 0;
    for (int i = 0; i < columns->count; i++) {
        const char *from = columns->from + i * columns->from_pitch;
        found = (uint32_t)max64(
            found, max64(exponent_find(from, max64(skip, 0), single),
                         exponent_find(from + resume, columns->bytes - resume, single)));
    }
    uint32_t known = atomic_load_explicit(&job->exponent, memory_order_relaxed);
    while (found > known && !atomic_compare_exchange_weak(&job->exponent, &known, found))
        continue;
}

/* `skip` is as in columns_scan. Such a column goes alone. */
static bool columns_pass(const struct job *job, const struct columns *columns, int64_t skip)
{
    if (skip < 0)
        return columns_are_finite(columns);
    struct columns before = *columns;
    struct columns after = *columns;
    before.bytes = skip;
    after.from += skip + job->shape.element_bytes / 2;
    after.bytes -= skip + job->shape.element_bytes / 2;
    return columns_are_finite(&before) && columns_are_finite(&after);
}

/* `zeroed` is the offset of an imaginary part to write as 0, or -1. */
static void columns_write(const struct job *job, const struct columns *columns, int64_t zeroed)
{
    /* A Hermitian result's beta is a real number. */
    enum type beta_type = job->shape.real_diagonal ? type_real(job->type) : job->type;
    if (job->kind == JOB_UPDATE)
        columns_update(columns, beta_type, job->beta);
    else if (job->kind == JOB_STREAM && columns->bytes >= SHORT_COLUMN_BYTES)
        columns_stream(columns);
    else
        columns_copy(columns);
    if (zeroed >= 0)
        memset(columns->to + zeroed, 0, (size_t)job->shape.element_bytes / 2);
}

/* Takes as many columns from `index` on as have the same rows. Returns how many, or 0 if they
 * are not finite and must be. `are_finite` carries what one turn has seen of the next. */
static int columns_work(struct job *job, int64_t index, int64_t end, enum vectors vectors,
                        bool *are_finite)
{
    int64_t element_bytes = job->shape.element_bytes;
    int64_t col = job->block.col + index;
    struct row_range rows = shape_clip(&job->shape, job->block, col);
    int count = (int)min64(end - index, COLUMNS_AT_ONCE);
    /* Whatever the diagonal passes through goes alone. */
    if (job->shape.part && col < job->block.row + job->block.rows && col + count > job->block.row)
        count = 1;
    int64_t offset = (rows.first - job->block.row) * element_bytes;
    struct columns columns = {NULL,
                              job->from + index * job->from_pitch + offset,
                              (rows.end - rows.first) * element_bytes,
                              job->to_pitch,
                              job->from_pitch,
                              count,
                              vectors,
                              type_is_single(job->type)};
    int64_t imaginary = -1;
    if (job->shape.real_diagonal && col >= rows.first && col < rows.end)
        imaginary = (col - rows.first) * element_bytes + element_bytes / 2;
    if (job->wants_finite && !*are_finite && !columns_pass(job, &columns, imaginary))
        return 0;
    *are_finite = false;
    if (job->wants_finite && !job->shape.part && index + 2 * count <= end)
        columns.next_are_finite = are_finite;
    if (job->kind != JOB_READ) {
        columns.to = job->to + index * job->to_pitch + offset;
        columns_write(job, &columns, imaginary);
    }
    /* Second, so that it reads from the cache. */
    if (job->scans)
        columns_scan(job, &columns, imaginary);
    return count;
}

void job_work(struct job *job)
{
    int chunk = atomic_fetch_add_explicit(&job->next, 1, memory_order_relaxed);
    int64_t first = chunk * job->chunk_cols;
    if (job->timed && first == 0)
        job->start_ns = clock_now_ns();
    enum vectors vectors = column_vectors();
    int64_t end = min64(first + job->chunk_cols, job->block.cols);
    bool computes = job->watches && job->kind == JOB_UPDATE;
    if (computes)
        host_exceptions_take();
    int64_t index = first;
    bool are_finite = false;
    for (int taken = 1; index < end && taken; index += taken)
        taken = columns_work(job, index, end, vectors, &are_finite);
    if (computes)
        job->exceptions |= host_exceptions_take();
    if (index < end) {
        job->cols_left[chunk] = (int32_t)(end - index);
        job->has_stopped = true;
    }
    column_fence();
    if (job->timed)
        job->end_ns = clock_now_ns();
    atomic_fetch_sub_explicit(&job->left, 1, memory_order_release);
}

struct block job_remainder(const struct job *job, int chunk)
{
    int64_t end = min64((chunk + 1) * job->chunk_cols, job->block.cols);
    return (struct block){job->block.row, job->block.col + end - job->cols_left[chunk],
                          job->block.rows, job->cols_left[chunk]};
}

struct job job_part(const struct job *job, struct block block)
{
    int64_t down = (block.row - job->block.row) * job->shape.element_bytes;
    int64_t across = block.col - job->block.col;
    return (struct job){job->kind,
                        job->type,
                        job->shape,
                        block,
                        job->to + down + across * job->to_pitch,
                        job->from + down + across * job->from_pitch,
                        job->to_pitch,
                        job->from_pitch,
                        job->beta,
                        .watches = job->watches};
}
