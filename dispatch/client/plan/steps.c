/* The slots form an LRU cache of tiles on the device. This file emits the steps that upload to
 * them, compute on them and download from them. */
#include "client/plan/steps.h"

#include <string.h>

#include "client/plan/remainder.h"

/* A triangle is copied in strips of at most this many columns, so that little of the unstored half
 * goes along. */
enum { DIAGONAL_STRIP = 256 };
/* Columns longer than PLAN_MAX_LINE_BYTES are copied in horizontal bands of this height. */
#define BAND_BYTES (64 * KIB)

int64_t tile_size(int64_t length, int64_t limit)
{
    int64_t even = divide_up(length, divide_up(length, limit));
    return min64(min64(round_up(even, 64), limit), length);
}

int64_t tile_size_for_overlap(int64_t length)
{
    return tile_size(length, clamp64(round_up(divide_up(length, 4), 64), 512, 2048));
}

/* Returns the number of slots of the kinds before `end`. */
static int64_t slot_count(const struct plan *plan, enum slot_kind end)
{
    int64_t count = 0;
    for (enum slot_kind kind = 0; kind < end; kind++)
        count += plan->slots[kind];
    return count;
}

bool plan_fits(struct plan *plan, int64_t memory_bytes)
{
    if (slot_count(plan, SLOT_KIND_COUNT) > PLAN_MAX_SLOTS)
        return false;
    plan->device_bytes = 0;
    for (enum slot_kind kind = 0; kind < SLOT_KIND_COUNT; kind++)
        plan->device_bytes += plan->slots[kind] * plan->slot_bytes[kind];
    return plan->device_bytes <= memory_bytes;
}

struct slot *slot_take(const struct plan *plan, struct sink *sink, enum slot_kind kind,
                       enum operand operand, struct block block)
{
    struct slot *first = sink->slots + slot_count(plan, kind);
    struct slot *oldest = first;
    for (struct slot *slot = first; slot < first + plan->slots[kind]; slot++)
        if (slot->last_use < oldest->last_use)
            oldest = slot;
    oldest->operand = operand;
    oldest->block = block;
    oldest->pitch = plan_pitch(block.rows * type_bytes(plan->call->type));
    oldest->last_use = ++sink->use_clock;
    return oldest;
}

struct slot *slot_find(const struct plan *plan, struct sink *sink, enum operand operand,
                       struct block block)
{
    struct slot *end = sink->slots + slot_count(plan, SLOT_KIND_COUNT);
    for (struct slot *slot = sink->slots; slot < end; slot++) {
        if (slot->operand == operand && memcmp(&slot->block, &block, sizeof block) == 0) {
            slot->last_use = ++sink->use_clock;
            return slot;
        }
    }
    return NULL;
}

struct slot *slot_fetch(const struct plan *plan, struct sink *sink, enum slot_kind kind,
                        enum operand operand, struct block block)
{
    struct slot *slot = slot_find(plan, sink, operand, block);
    if (slot)
        return slot;
    slot = slot_take(plan, sink, kind, operand, block);
    slot_upload(plan, sink, slot);
    return slot;
}

/* Trims a strip of columns to the rows in which the shape has elements. */
static struct block strip_trim(const struct shape *shape, struct block strip)
{
    struct row_range left = shape_clip(shape, strip, strip.col);
    struct row_range right = shape_clip(shape, strip, strip.col + strip.cols - 1);
    strip.row = left.first;
    strip.rows = (shape->part == 'L' ? left.end : right.end) - left.first;
    return strip;
}

/* Emits the pieces that copy `whole`, a part of the slot's block: strips of columns, or of rows if
 * `by_rows`, of at most the sink's `piece_bytes` unless one line is longer. */
static void band_copy(struct sink *sink, enum queue queue, struct slot *slot, struct shape shape,
                      struct block whole, bool by_rows)
{
    int64_t lines = by_rows ? whole.rows : whole.cols;
    int64_t line_bytes =
        by_rows ? whole.cols * shape.element_bytes : plan_pitch(whole.rows * shape.element_bytes);
    int64_t limit = max64(sink->piece_bytes / line_bytes, 1);
    if (shape.part && slot->block.row == slot->block.col && whole.row == slot->block.row)
        limit = min64(limit, DIAGONAL_STRIP);
    int64_t stride = tile_size(lines, limit);

    struct plan_piece piece = {.operand = slot->operand, .device_pitch = slot->pitch};
    memcpy(piece.after, slot->after, sizeof piece.after);
    piece.after[queue] = 0;
    for (int64_t at = 0; at < lines && !sink->stopped; at += stride) {
        int64_t count = min64(stride, lines - at);
        piece.block =
            by_rows
                ? (struct block){whole.row + at, whole.col, count, whole.cols}
                : strip_trim(&shape, (struct block){whole.row, whole.col + at, whole.rows, count});
        if (piece.block.rows <= 0)
            continue;
        piece.device_offset = slot->offset +
                              (piece.block.row - slot->block.row) * shape.element_bytes +
                              (piece.block.col - slot->block.col) * slot->pitch;
        piece.linear = piece.block.rows == slot->block.rows;
        sink->copy(sink, queue, &piece);
        slot->after[queue] = ++sink->count[queue];
    }
}

static void block_copy(struct sink *sink, enum queue queue, struct slot *slot, struct shape shape,
                       struct block whole, bool by_rows)
{
    bool tall = !by_rows && whole.rows * shape.element_bytes > PLAN_MAX_LINE_BYTES;
    int64_t height = tall ? BAND_BYTES / shape.element_bytes : whole.rows;
    for (int64_t at = 0; at < whole.rows && !sink->stopped; at += height)
        band_copy(
            sink, queue, slot, shape,
            (struct block){whole.row + at, whole.col, min64(height, whole.rows - at), whole.cols},
            by_rows);
}

void slot_upload(const struct plan *plan, struct sink *sink, struct slot *slot)
{
    block_copy(sink, QUEUE_UPLOAD, slot, call_shape(plan->call, slot->operand), slot->block, false);
}

bool tile_is_wanted(const struct plan *plan, struct block tile)
{
    struct block run;
    return !plan->remainder || remainder_next(plan->remainder, &tile, plan->lane, &run);
}

void slot_download(const struct plan *plan, struct sink *sink, struct slot *slot)
{
    struct shape shape = call_result_shape(plan->call, slot->operand);
    bool by_rows = plan_commits_rows(plan);
    struct block unsearched = slot->block;
    if (!plan->remainder)
        block_copy(sink, QUEUE_DOWNLOAD, slot, shape, unsearched, by_rows);
    for (struct block run;
         plan->remainder && remainder_next(plan->remainder, &unsearched, plan->lane, &run);)
        block_copy(sink, QUEUE_DOWNLOAD, slot, shape, run, by_rows);
}

void run_emit(struct sink *sink, const struct call *call,
              const struct slot_position positions[OPERAND_COUNT])
{
    struct step step = {.run = wire_run_describe(call)};
    step.begins_chain = sink->chain_ended;
    sink->chain_ended = false;
    if (step.begins_chain)
        step.after[QUEUE_RUN] = positions[OPERAND_C].slot->after[QUEUE_RUN];
    sink->count[QUEUE_RUN]++;
    for (enum operand operand = 0; operand < OPERAND_COUNT; operand++) {
        struct slot *slot = positions[operand].slot;
        if (!slot)
            continue;
        int64_t element_bytes = call_shape(call, operand).element_bytes;
        step.run.offset[operand] = slot->offset + positions[operand].row * element_bytes +
                                   positions[operand].col * slot->pitch;
        step.run.ld[operand] = (int32_t)(slot->pitch / element_bytes);
        /* The runs of a chain keep their order, so only uploads and downloads are added to
         * `after`. */
        for (enum queue queue = QUEUE_UPLOAD; queue < QUEUE_COUNT; queue += 2)
            step.after[queue] = (uint32_t)max64(step.after[queue], slot->after[queue]);
        slot->after[QUEUE_RUN] = sink->count[QUEUE_RUN];
    }
    if (!sink->stopped)
        sink->run(sink, &step);
}
