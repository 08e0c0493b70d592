/* The dimensions of the largest call in a row of a report, as its caller gave them. They are always
 * those of one real call, although threads update them without a lock, and another process may read
 * them from the counts file at any moment. */
#pragma once

#include <stdatomic.h>

#include "routines/call.h"

enum { MAX_DIMENSIONS = 3 };

/* All zero if no call is known. */
struct largest_call {
    /* What calls are compared by: multiply-adds, or m * n for a routine that is not taken. */
    double work;
    int64_t dimensions[MAX_DIMENSIONS]; /* two or three; 0 stands for none */
    int64_t right_hand_sides;           /* of a solve, whose dimensions are A's; else 0 */
};

/* A largest_call as it lies in the counts file. The low halves of the words hold the dimensions and
 * then the right-hand sides. Each high half holds the call's work, which serves as a version stamp:
 * words with different stamps are from different calls. */
struct largest_record {
    _Atomic uint64_t words[MAX_DIMENSIONS + 1];
};

/* These record a call if it has more work than the one recorded. They ignore a call without work,
 * and one with a dimension that needs more than 32 bits. */
void largest_note_call(struct largest_record *record, const struct call *call,
                       double multiply_adds);
void largest_note_matrix(struct largest_record *record, int64_t m, int64_t n);

/* Knows no call if an update is under way, or if the process was killed in the middle of one. */
struct largest_call largest_read(const struct largest_record *record);

static inline bool largest_is_known(const struct largest_call *largest)
{
    return largest->dimensions[0] > 0;
}
