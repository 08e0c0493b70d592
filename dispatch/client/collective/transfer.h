/* Moves a call's operands between the ranks' arrays and the pool. */
#pragma once

#include "client/collective/description.h"

enum { TRANSFER_MESSAGE_BYTES = 1 << 20 };

/* Both functions are collective. On one node `buffer` is NULL, and each rank copies its own blocks.
 * On several nodes `buffer` has TRANSFER_MESSAGE_BYTES, and the blocks travel to and from the
 * leader as messages. */

/* Sets `exponents` to the largest exponent among the elements of each operand that this rank has
 * copied, or to 0 for an operand that is not screened. */
void transfer_gather(const struct collective *collective, char *buffer,
                     uint32_t exponents[OPERAND_COUNT]);

/* The commit: copies the results to the ranks' arrays, adding beta * C on the way. It cannot
 * fail. */
void transfer_scatter(const struct collective *collective, char *buffer);
