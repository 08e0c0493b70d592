/* Moves a call's operands between the ranks' arrays and the pool. */
#pragma once

#include "client/collective/description.h"

enum { TRANSFER_MESSAGE_BYTES = 1 << 20 };

/* All ranks gather and scatter together. `piece` is NULL if the ranks copy their own blocks. On
 * several nodes it is a buffer, and the blocks go to and from the leader as messages. */

/* Also raises `exponents` to the largest among what this rank has screened of each operand. */
void transfer_gather(const struct collective *collective, char *buffer,
                     uint32_t exponents[OPERAND_COUNT]);

/* The commit. It adds beta * C on the way, and cannot fail. */
void transfer_scatter(const struct collective *collective, char *buffer);
