/* The only code that reads or writes a caller's matrices. It clips every column with shape_clip, so
 * padding, the unstored triangle and a unit diagonal are never touched. */
#include "client/copy/task.h"

#include <string.h>

#include "base/clock.h"
#include "base/sizes.h"
#include "client/copy/column.h"
#include "client/host/state.h"

/* Small chunks give every thread a part of a task, so that the task finishes early. But each chunk
 * costs a fence. */
#define SMALLEST_CHUNK_BYTES (64 * KIB)
#define LARGEST_CHUNK_BYTES (512 * KIB)

/* Non-temporal stores pay only for whole cache lines, so shorter columns are copied plainly. */
enum { SHORT_COLUMN_BYTES = 256 };

struct copy_task copy_task_over(const struct call *call, enum operand operand, struct shape shape)
{
    return (struct copy_task){TASK_READ,
                              call->type,
                              shape,
                              {0, 0, shape.rows, shape.cols},
                              .from = call->matrix[operand].data,
                              .from_pitch = call->matrix[operand].ld * shape.element_bytes};
}

int copy_task_divide(struct copy_task *task, int threads)
{
    int64_t column_bytes = task->block.rows * task->shape.element_bytes;
    int64_t chunk_bytes = clamp64(column_bytes * task->block.cols / threads, SMALLEST_CHUNK_BYTES,
                                  LARGEST_CHUNK_BYTES);
    task->chunk_cols =
        max64(divide_up(chunk_bytes, column_bytes), divide_up(task->block.cols, TASK_MAX_CHUNKS));
    task->chunk_cols = round_up(task->chunk_cols, COLUMNS_AT_ONCE);
    int chunks = (int)divide_up(task->block.cols, task->chunk_cols);
    atomic_store_explicit(&task->next_chunk, 0, memory_order_relaxed);
    atomic_store_explicit(&task->chunks_left, chunks, memory_order_relaxed);
    return chunks;
}

/* Raises task->exponent to the largest exponent in the columns, by an atomic maximum. `skip` is the
 * byte offset of a Hermitian diagonal's imaginary part, which is ignored, or -1. */
static void columns_scan(struct copy_task *task, const struct columns *columns, int64_t skip)
{
    bool single = type_is_single(task->type);
    int64_t resume = skip < 0 ? 0 : skip + task->shape.element_bytes / 2;
    uint32_t (*exponent_find)(const char *, int64_t, bool) =
        task->skips_nans ? column_exponent_of_numbers : column_exponent;
    uint32_t found = 0;
    for (int i = 0; i < columns->count; i++) {
        const char *from = columns->from + i * columns->from_pitch;
        found = (uint32_t)max64(
            found, max64(exponent_find(from, max64(skip, 0), single),
                         exponent_find(from + resume, columns->bytes - resume, single)));
    }
    uint32_t known = atomic_load_explicit(&task->exponent, memory_order_relaxed);
    while (found > known && !atomic_compare_exchange_weak(&task->exponent, &known, found))
        continue;
}

/* Whether the columns are finite. `skip` is as in columns_scan, and implies a single column. */
static bool columns_pass_finite_check(const struct copy_task *task, const struct columns *columns,
                                      int64_t skip)
{
    if (skip < 0)
        return columns_are_finite(columns);
    struct columns before = *columns;
    struct columns after = *columns;
    before.bytes = skip;
    after.from += skip + task->shape.element_bytes / 2;
    after.bytes -= skip + task->shape.element_bytes / 2;
    return columns_are_finite(&before) && columns_are_finite(&after);
}

/* `zeroed` is the byte offset of a Hermitian diagonal's imaginary part, to be written as 0, or
 * -1. */
static void columns_write(const struct copy_task *task, const struct columns *columns,
                          int64_t zeroed)
{
    /* A Hermitian result's beta is a real number. */
    enum type beta_type = task->shape.real_diagonal ? type_real(task->type) : task->type;
    if (task->kind == TASK_UPDATE)
        columns_update(columns, beta_type, task->beta);
    else if (task->kind == TASK_STREAM && columns->bytes >= SHORT_COLUMN_BYTES)
        columns_stream(columns);
    else
        columns_copy(columns);
    if (zeroed >= 0)
        memset(columns->to + zeroed, 0, (size_t)task->shape.element_bytes / 2);
}

/* Processes one group of columns that have the same rows, from column `index` of the block and
 * before `end`. Returns how many, or 0 if the task wants finite values and the group has others.
 * *are_finite says on entry that this group is known to be finite, and on return that the next
 * is. */
static int columns_work(struct copy_task *task, int64_t index, int64_t end, enum vectors vectors,
                        bool *are_finite)
{
    int64_t element_bytes = task->shape.element_bytes;
    int64_t col = task->block.col + index;
    struct row_range rows = shape_clip(&task->shape, task->block, col);
    int count = (int)min64(end - index, COLUMNS_AT_ONCE);
    /* The columns that a triangle's diagonal crosses differ in length, so each is its own group. */
    if (task->shape.part && col < task->block.row + task->block.rows &&
        col + count > task->block.row)
        count = 1;
    int64_t offset = (rows.first - task->block.row) * element_bytes;
    struct columns columns = {NULL,
                              task->from + index * task->from_pitch + offset,
                              (rows.end - rows.first) * element_bytes,
                              task->to_pitch,
                              task->from_pitch,
                              count,
                              vectors,
                              type_is_single(task->type)};
    int64_t imaginary = -1;
    if (task->shape.real_diagonal && col >= rows.first && col < rows.end)
        imaginary = (col - rows.first) * element_bytes + element_bytes / 2;
    if (task->wants_finite && !*are_finite && !columns_pass_finite_check(task, &columns, imaginary))
        return 0;
    *are_finite = false;
    if (task->wants_finite && !task->shape.part && index + 2 * count <= end)
        columns.next_are_finite = are_finite;
    if (task->kind != TASK_READ) {
        columns.to = task->to + index * task->to_pitch + offset;
        columns_write(task, &columns, imaginary);
    }
    /* Scanned after the write, which has brought the columns into the cache. */
    if (task->scans)
        columns_scan(task, &columns, imaginary);
    return count;
}

void copy_task_work(struct copy_task *task)
{
    int chunk = atomic_fetch_add_explicit(&task->next_chunk, 1, memory_order_relaxed);
    int64_t first = chunk * task->chunk_cols;
    if (task->timed && first == 0)
        task->start_ns = clock_now_ns();
    enum vectors vectors = column_vectors();
    int64_t end = min64(first + task->chunk_cols, task->block.cols);
    bool computes = task->records_exceptions && task->kind == TASK_UPDATE;
    if (computes)
        host_exceptions_take();
    int64_t index = first;
    bool are_finite = false;
    for (int taken = 1; index < end && taken; index += taken)
        taken = columns_work(task, index, end, vectors, &are_finite);
    if (computes)
        task->exceptions |= host_exceptions_take();
    if (index < end) {
        task->cols_left[chunk] = (int32_t)(end - index);
        task->has_stopped = true;
    }
    column_fence();
    if (task->timed)
        task->end_ns = clock_now_ns();
    /* Release: all that this chunk wrote, for the acquire in copy_task_is_done. */
    atomic_fetch_sub_explicit(&task->chunks_left, 1, memory_order_release);
}

struct block copy_task_unwritten(const struct copy_task *task, int chunk)
{
    int64_t end = min64((chunk + 1) * task->chunk_cols, task->block.cols);
    return (struct block){task->block.row, task->block.col + end - task->cols_left[chunk],
                          task->block.rows, task->cols_left[chunk]};
}

struct copy_task copy_task_part(const struct copy_task *task, struct block block)
{
    int64_t down = (block.row - task->block.row) * task->shape.element_bytes;
    int64_t across = block.col - task->block.col;
    return (struct copy_task){task->kind,
                              task->type,
                              task->shape,
                              block,
                              task->to + down + across * task->to_pitch,
                              task->from + down + across * task->from_pitch,
                              task->to_pitch,
                              task->from_pitch,
                              task->beta,
                              .records_exceptions = task->records_exceptions};
}
