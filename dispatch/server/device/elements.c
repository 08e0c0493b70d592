/* Transfers and converts elements. A large view passes in pieces, to bound the host's memory. */
#include "server/device/elements.h"

#include <math.h>

#include "server/device/transfers.h"

_Static_assert(SCRATCH_SCALARS * sizeof(struct scalar) <= UPLOAD_BUFFER_BYTES, "a piece fits");

static double part_get(const void *packed, bool single, int64_t index)
{
    return single ? ((const float *)packed)[index] : ((const double *)packed)[index];
}

static void part_set(void *packed, bool single, int64_t index, double value)
{
    if (single)
        ((float *)packed)[index] = (float)value;
    else
        ((double *)packed)[index] = value;
}

/* The piece of at most SCRATCH_SCALARS elements that starts at element `at`, counted column by
 * column. It is whole columns, or part of a column that is too long. */
static struct view piece_from(struct view view, int64_t at)
{
    int64_t row = at % view.rows;
    int64_t col = at / view.rows;
    return view_part(view,
                     (struct block){row, col, min64(view.rows - row, SCRATCH_SCALARS),
                                    clamp64(SCRATCH_SCALARS / view.rows, 1, view.cols - col)});
}

bool view_fetch(struct sequence *sequence, struct view view, struct scalar *to)
{
    bool single = type_is_single(view.type);
    bool is_complex = type_is_complex(view.type);
    for (int64_t at = 0; at < view.rows * view.cols && sequence_is_live(sequence);) {
        struct view piece = piece_from(view, at);
        const char *packed = view_download(sequence, piece, 0);
        int64_t count = transfers_await(sequence) ? piece.rows * piece.cols : 0;
        for (int64_t i = 0; i < count; i++)
            to[at + i] = is_complex ? (struct scalar){part_get(packed, single, 2 * i),
                                                      part_get(packed, single, 2 * i + 1)}
                                    : (struct scalar){part_get(packed, single, i), 0};
        at += count;
    }
    return sequence_is_live(sequence);
}

void view_store(struct sequence *sequence, struct view view, const struct scalar *from)
{
    bool single = type_is_single(view.type);
    int64_t parts = type_is_complex(view.type) ? 2 : 1;
    for (int64_t at = 0; from && at < view.rows * view.cols;) {
        struct view piece = piece_from(view, at);
        char *packed = upload_buffer_reserve(sequence, piece);
        if (!packed)
            return;
        for (int64_t i = 0; i < piece.rows * piece.cols; i++, at++) {
            part_set(packed, single, parts * i, from[at].re);
            if (parts == 2)
                part_set(packed, single, 2 * i + 1, from[at].im);
        }
        view_upload(sequence, piece, packed);
    }
}

void magnitudes_add(double *restrict sums, struct view shape, const char *packed,
                    const char *subtracted)
{
    bool single = type_is_single(shape.type);
    int64_t height = shape.rows * (type_is_complex(shape.type) ? 2 : 1);
    for (int64_t top = 0; top < height * shape.cols; top += height)
        for (int64_t i = 0; i < height; i++)
            sums[i] += fabs(part_get(packed, single, top + i) -
                            (subtracted ? part_get(subtracted, single, top + i) : 0));
}

struct scalar *view_values(struct sequence *sequence, struct view view)
{
    struct scalar *values = sequence_allocate(sequence, view.rows * view.cols, sizeof *values);
    return values && view_fetch(sequence, view, values) ? values : NULL;
}

/* The piece that starts at column `first`. Unlike piece_from's, it is always whole columns. */
static struct view piece_at(struct view view, int64_t first)
{
    int64_t cols = clamp64(SCRATCH_SCALARS / view.rows, 1, view.cols - first);
    return view_part(view, (struct block){0, first, view.rows, cols});
}

static struct scalar *piece_allocate(struct sequence *sequence, struct view view)
{
    return view.rows <= SCRATCH_SCALARS
               ? sequence_scratch(sequence)
               : sequence_allocate(sequence, view.rows, sizeof(struct scalar));
}

void view_convert(struct sequence *sequence, struct view to, struct view from)
{
    struct scalar *values = piece_allocate(sequence, from);
    for (int64_t col = 0; values && col < from.cols; col += piece_at(from, col).cols)
        if (view_fetch(sequence, piece_at(from, col), values))
            view_store(sequence, piece_at(to, col), values);
}

static void scalars_swap(struct scalar *column, const int32_t *pivots, int64_t count,
                         bool backwards)
{
    for (int64_t turn = 0; turn < count; turn++) {
        int64_t row = backwards ? count - 1 - turn : turn;
        struct scalar other = column[pivots[row] - 1];
        column[pivots[row] - 1] = column[row];
        column[row] = other;
    }
}

void view_swap_rows(struct sequence *sequence, struct view view, const int32_t *pivots,
                    int64_t count, bool backwards)
{
    struct scalar *values = piece_allocate(sequence, view);
    for (int64_t first = 0; values && first < view.cols; first += piece_at(view, first).cols) {
        struct view piece = piece_at(view, first);
        if (!view_fetch(sequence, piece, values))
            return;
        for (int64_t col = 0; col < piece.cols; col++)
            scalars_swap(values + col * view.rows, pivots, count, backwards);
        view_store(sequence, piece, values);
    }
}
