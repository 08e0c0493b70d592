/* Transfers and converts elements. A large view passes in pieces, to bound the host's memory. */
#include "server/device/elements.h"

#include <errno.h>
#include <stdlib.h>

#include "base/sizes.h"

/* Room for the view's elements in its own type, which the caller frees. NULL unless the sequence
 * is live. */
static void *packed_allocate(struct sequence *sequence, struct view view)
{
    if (!sequence_is_live(sequence))
        return NULL;
    void *packed = malloc((size_t)max64(view.rows * view.cols * type_bytes(view.type), 1));
    sequence->error = packed ? 0 : -ENOMEM;
    return packed;
}

static void packed_transfer(struct sequence *sequence, struct view view, void *packed, bool upload)
{
    int64_t bytes = type_bytes(view.type);
    if (view.rows && view.cols)
        sequence_transfer(sequence, (struct transfer){packed, view.matrix.data, view.rows * bytes,
                                                      view.matrix.ld * bytes, view.rows * bytes,
                                                      view.cols, upload});
}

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

bool view_fetch(struct sequence *sequence, struct view view, struct scalar *to)
{
    bool single = type_is_single(view.type);
    void *packed = packed_allocate(sequence, view);
    packed_transfer(sequence, view, packed, false);
    bool fetched = packed && !sequence->error;
    for (int64_t i = 0; fetched && i < view.rows * view.cols; i++)
        to[i] = type_is_complex(view.type) ? (struct scalar){part_get(packed, single, 2 * i),
                                                             part_get(packed, single, 2 * i + 1)}
                                           : (struct scalar){part_get(packed, single, i), 0};
    free(packed);
    return fetched;
}

void view_store(struct sequence *sequence, struct view view, const struct scalar *from)
{
    bool single = type_is_single(view.type);
    int64_t parts = type_is_complex(view.type) ? 2 : 1;
    void *packed = from ? packed_allocate(sequence, view) : NULL;
    if (!packed)
        return;
    for (int64_t i = 0; i < view.rows * view.cols; i++) {
        part_set(packed, single, parts * i, from[i].re);
        if (parts == 2)
            part_set(packed, single, 2 * i + 1, from[i].im);
    }
    packed_transfer(sequence, view, packed, true);
    free(packed);
}

struct scalar *view_values(struct sequence *sequence, struct view view)
{
    struct scalar *values = sequence_allocate(sequence, view.rows * view.cols, sizeof *values);
    return values && view_fetch(sequence, view, values) ? values : NULL;
}

/* The whole columns, from `first` on, that make one piece. */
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

void scalars_swap(struct scalar *column, const int32_t *pivots, int64_t count, bool backwards)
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
