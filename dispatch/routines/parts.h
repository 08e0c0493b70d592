/* Cuts a level-3 call into calls on blocks of C, with which the CPU finishes a failed offload. */
#pragma once

#include "routines/call.h"

/* A triangle, and two products for each rectangle beside it. */
enum { MAX_PARTS = 5 };

struct parts {
    int count;
    struct call calls[MAX_PARTS];
};

/* The calls that, made in order, compute one block of a valid call's C from its inputs and touch
 * nothing else of C. For trmm and trsm the block must span the order of A. */
void parts_of_block(struct parts *parts, const struct call *call, struct block block);

/* Whether C is better divided among GPUs by columns than by rows. Divided by columns, each part
 * needs the whole of A. Divided by rows, each needs the whole of B, or of A if side is 'R'. */
bool call_splits_into_columns(const struct call *call);
