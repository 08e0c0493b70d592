/* A plan, its steps, and how blocks are laid out on the device and in staging.
 *
 * C is cut into tiles, and k into slices. A slot is the device memory for one tile of an operand,
 * and a piece is the part of a slot that one step uploads or downloads. */
#pragma once

#include "protocol/wire.h"
#include "routines/call.h"

enum { PLAN_MAX_SLOTS = 1024 };

/* A level-3 call whose operands have at most this many bytes is express, if it fits in memory. */
#define PLAN_EXPRESS_BYTES (8 * MIB)
/* The longest column or row of a trmm or trsm, which must be downloaded in one piece. Longer
 * columns of other calls are cut. */
#define PLAN_MAX_LINE_BYTES (512 * KIB)

/* The grant is cut into slots of three kinds: for tiles of a product's left factor, of its right
 * factor, and of C. The slots of one kind have one size, and the kinds lie in this order. */
enum slot_kind { SLOT_LEFT, SLOT_RIGHT, SLOT_OUTPUT, SLOT_KIND_COUNT };

/* The order in which tiles of C are computed, which decides what is uploaded more than once. A
 * panel is a row of the left factor's tiles, or a column of the right factor's. */
enum order {
    ORDER_SQUARES,   /* all inputs stay; C is computed in a growing square, to start early */
    ORDER_HOLD_ROWS, /* group_m left panels stay while the right factor is streamed */
    ORDER_HOLD_COLS, /* group_n right panels stay while the left factor is streamed */
    ORDER_HOLD_TILES /* group_m by group_n tiles of C stay while both factors are streamed */
};

struct plan {
    const struct call *call;
    int64_t tile_m, tile_n, tile_k; /* in elements; see triangular.c for trmm and trsm */
    bool express;                   /* small, so not tiled, and run on a stream of high priority */
    int64_t least_bytes; /* the least device memory in which these tiles can be computed */

    /* Only the lines that `remainder` assigns to `lane` are computed. NULL stands for all of C. */
    const struct remainder *remainder;
    uint8_t lane;

    /* From here on, the arrangement. See planner.h. */
    enum order order;
    int64_t group_m, group_n;
    /* How many slices of k are added to all of C, in ORDER_SQUARES, before any tile is finished. */
    int64_t leading_slices;
    int64_t slots[SLOT_KIND_COUNT], slot_bytes[SLOT_KIND_COUNT];
    int64_t device_bytes; /* of all slots together */
    double upload_bytes;  /* an estimate, which includes repeated uploads */
};

/* A block of an operand that one step copies, and its place in the grant, in bytes. */
struct plan_piece {
    enum operand operand;
    struct block block;
    int64_t device_offset, device_pitch;
    bool linear; /* it spans its slot's rows, so it may be copied as contiguous bytes */
    uint32_t after[QUEUE_COUNT];
};

/* A slot, and the block that it holds. */
struct slot {
    int64_t offset, pitch; /* in bytes; the offset counts from the start of the grant */
    enum operand operand;
    struct block block;
    uint64_t last_use;           /* the value of the sink's `use_clock`, for LRU eviction */
    uint32_t after[QUEUE_COUNT]; /* the last step of each queue that touches it, from 1 */
};

/* Receives a plan's steps through two callbacks. Each step comes after those that it depends on. */
struct sink {
    void (*copy)(struct sink *sink, enum queue queue, const struct plan_piece *piece);
    void (*run)(struct sink *sink, const struct step *step);
    int64_t piece_bytes; /* the size to aim for; one column or row may exceed it */
    bool stopped;        /* set by the receiver when it wants no more steps */
    /* Set by the planner: the inputs must pass offload/screen.h before the next part is emitted. */
    bool awaits_screening;

    void *receiver; /* for the callbacks' own use */

    /* The planner's working state. */
    uint32_t count[QUEUE_COUNT]; /* steps emitted */
    int64_t parts;               /* parts emitted */
    uint64_t use_clock;
    /* The next run begins a chain: of the earlier runs, it waits only for those on its own output
     * slot. */
    bool chain_ended;
    struct slot slots[PLAN_MAX_SLOTS];
};

/* Returns the bytes from one column to the next, on the device and in staging. Long columns start
 * on a cache line. */
static inline int64_t plan_pitch(int64_t column_bytes)
{
    return column_bytes < 512 ? column_bytes : round_up(column_bytes, 64);
}

static inline int64_t plan_block_bytes(int64_t rows, int64_t cols, int64_t element_bytes)
{
    return round_up(plan_pitch(rows * element_bytes) * cols, 256);
}

/* Whether C is downloaded and committed in whole rows, not columns. With A on the right, trmm and
 * trsm compute each row of the result from the whole input row that it overwrites. */
static inline bool plan_commits_rows(const struct plan *plan)
{
    return call_operation(plan->call)->plan == PLAN_TRIANGULAR && plan->call->side == 'R';
}

/* Tile (i, j) of a C that is cut into tiles of `rows` by `cols`. Those at the edges are smaller.
 * The block is empty if C is a triangle and the tile lies in the half that is not stored. */
static inline struct block plan_tile_at(const struct call *call, int64_t rows, int64_t cols,
                                        int64_t i, int64_t j)
{
    char part = call_shape(call, OPERAND_C).part;
    if ((part == 'L' && i < j) || (part == 'U' && i > j))
        return (struct block){0};
    return (struct block){i * rows, j * cols, min64(rows, call->m - i * rows),
                          min64(cols, call->n - j * cols)};
}
