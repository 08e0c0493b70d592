/* Copies a view's elements between the device and the host. On the host they are complex doubles,
 * packed column by column, whatever the view's type is. */
#pragma once

#include "server/device/view.h"

/* view_fetch downloads the view, and returns whether it has filled `to`, which is whether the
 * sequence is live. view_store queues an upload, unless `from` is NULL. */
bool view_fetch(struct sequence *sequence, struct view view, struct scalar *to);
void view_store(struct sequence *sequence, struct view view, const struct scalar *from);

/* Downloads the view into an array from sequence_allocate. NULL unless the sequence is live. */
struct scalar *view_values(struct sequence *sequence, struct view view);

/* sums[i] += sum over j of |packed(i, j) - subtracted(i, j)|, for packed matrices with the type and
 * dimensions of `shape`. `subtracted` may be NULL. A complex row has two sums, one for its real
 * parts and one for its imaginary parts. */
void magnitudes_add(double *sums, struct view shape, const char *packed, const char *subtracted);

/* Copies between two precisions by way of the host, since cuBLAS cannot convert. */
void view_convert(struct sequence *sequence, struct view to, struct view from);

/* Swaps each row i below `count` with row pivots[i] - 1, as LAPACK's laswp does: from the first
 * to the last, or backwards. */
void view_swap_rows(struct sequence *sequence, struct view view, const int32_t *pivots,
                    int64_t count, bool backwards);
