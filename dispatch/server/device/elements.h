/* Brings a view's elements to the server's own memory, and back. There they are complex doubles,
 * column by column, whatever the view's type is. */
#pragma once

#include "server/device/view.h"

/* Returns whether it has filled `to`, which is whether the sequence is live. */
bool view_fetch(struct sequence *sequence, struct view view, struct scalar *to);
void view_store(struct sequence *sequence, struct view view, const struct scalar *from);

/* Fetches into an array of the sequence's. NULL unless the sequence is live. */
struct scalar *view_values(struct sequence *sequence, struct view view);

/* For packed elements of that shape, less those of `subtracted` unless it is NULL: adds up the
 * magnitudes along each row. A complex row has two sums, one for each part. */
void magnitudes_add(double *sums, struct view shape, const char *packed, const char *subtracted);

/* Copies between two precisions, which cuBLAS cannot do. */
void view_convert(struct sequence *sequence, struct view to, struct view from);

/* Swaps each row i below `count` with row pivots[i] - 1, as LAPACK's laswp does: from the first
 * to the last, or backwards. */
void view_swap_rows(struct sequence *sequence, struct view view, const int32_t *pivots,
                    int64_t count, bool backwards);
