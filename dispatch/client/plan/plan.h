/* A plan, its steps, and how blocks are laid out on the device and in staging. */
#pragma once

#include "protocol/wire.h"
#include "routines/call.h"

enum { PLAN_MAX_SLOTS = 1024 };

/* Calls of up to this many bytes are not tiled. */
#define PLAN_EXPRESS_BYTES (8 * MIB)
/* The longest column or row that must cross in one piece. */
#define PLAN_MAX_LINE_BYTES (512 * KIB)

/* Device memory is cut into pools of equal slots. */
enum slot_kind { SLOT_LEFT, SLOT_RIGHT, SLOT_OUTPUT, SLOT_KIND_COUNT };

/* The order in which tiles of C are made. It decides what is sent more than once. */
enum order {
    ORDER_SQUARES,   /* every input stays: a growing square, so that work starts early */
    ORDER_HOLD_ROWS, /* group_m panels of the left factor stay while the right one passes */
    ORDER_HOLD_COLS, /* group_n panels of the right factor stay */
    ORDER_HOLD_TILES /* group_m by group_n tiles of C stay while both factors pass */
};

struct plan {
    const struct call *call;
    int64_t tile_m, tile_n, tile_k;
    bool express;
    int64_t least_bytes; /* of device memory, with which these tiles can be worked */

    /* Only the lines that are this lane's are computed. NULL stands for all. */
    const struct remainder *remainder;
    uint8_t lane;

    /* From here on, the arrangement. */
    enum order order;
    int64_t group_m, group_n;
    int64_t leading_slices; /* each is added to all of C, in squares, before any tile is finished */
    int64_t slots[SLOT_KIND_COUNT], slot_bytes[SLOT_KIND_COUNT];
    int64_t device_bytes;
    double upload_bytes; /* an estimate, with what is sent again */
};

/* A block of an operand, and its place in the grant. */
struct plan_piece {
    enum operand operand;
    struct block block;
    int64_t device_offset, device_pitch;
    bool linear; /* it may cross as one stretch of bytes, its padding included */
    uint32_t after[QUEUE_COUNT];
};

struct slot {
    int64_t offset, pitch;
    enum operand operand;
    struct block block;
    uint64_t last_use;
    uint32_t after[QUEUE_COUNT]; /* the last steps that touch it */
};

/* Receives the steps, each after all that it must follow. */
struct sink {
    void (*copy)(struct sink *sink, enum queue queue, const struct plan_piece *piece);
    void (*run)(struct sink *sink, const struct step *step);
    int64_t piece_bytes;   /* the size to aim for; a single line may be longer */
    bool stopped;          /* set by the receiver: it wants no more */
    bool awaits_screening; /* set by the planner: all inputs are to be screened before the next part
                            */

    void *receiver; /* for its own use */

    /* The planner's working state. */
    uint32_t count[QUEUE_COUNT];
    int64_t parts;
    uint64_t use_clock;
    bool chain_ended; /* the next run needs no run so far but those that wrote its own output */
    struct slot slots[PLAN_MAX_SLOTS];
};

/* The distance between columns, on the device and in staging. Long columns start a cache line. */
static inline int64_t plan_pitch(int64_t column_bytes)
{
    return column_bytes < 512 ? column_bytes : round_up(column_bytes, 64);
}

static inline int64_t plan_block_bytes(int64_t rows, int64_t cols, int64_t element_bytes)
{
    return round_up(plan_pitch(rows * element_bytes) * cols, 256);
}

/* Whether C is downloaded and committed in whole rows, not columns. trmm and trsm with A on the
 * right overwrite their input, and each row of the result depends on that whole row of it. */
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
