/* The table of ScaLAPACK's names. A row says which plain routine does the work on the gathered
 * matrices, where each argument stands, and what ScaLAPACK demands of a call. */
#pragma once

#include "client/collective/description.h"
#include "client/scalapack/entry.h"
#include "routines/names.h"

enum { POOLED_MAX_ARGUMENTS = 36 };

/* Further kinds of argument, which extend enum argument. In these rows ARG_DATA is a vector. */
enum {
    ARG_MATRIX = 0x80, /* plus an enum operand: A, followed by IA, JA and DESCA */
    ARG_RESULT = ARG_MATRIX + OPERAND_COUNT, /* likewise, for a result in another array */
    ARG_OTHER = ARG_RESULT + OPERAND_COUNT,  /* never looked up */
    ARG_VECTORS_FOUND,
    ARG_CLUSTERS,
    ARG_GAPS,
    ARG_SCALE,
    ARG_LIMIT
};

/* What ScaLAPACK demands of an operand's layout, or a little more. Each value includes the demands
 * of those before it. */
enum alignment {
    ALIGN_ANY,
    ALIGN_ROWS,   /* the operand starts a row block, as high as A's and in A's process row */
    ALIGN_BLOCKS, /* and a column block, equally wide and in A's process column */
    ALIGN_ARRAY,  /* and its global array has the dimensions and the source process of A's */
};

/* The quantities in ScaLAPACK's formulas for workspace lengths. */
struct workspace_dimensions {
    /* A's order, its block size, and the number of ranks in the grid. */
    int64_t n, block, ranks;
    int64_t rows, cols; /* of the eigenvectors' local array, on the rank that has most */
    int64_t vectors;    /* how many eigenvectors the caller must have room for */
    bool is_complex;
};

struct pooled_row {
    const char *names[2]; /* real and complex, without "p" and the type's letter; or NULL */
    enum routine plain;
    uint16_t arguments[POOLED_MAX_ARGUMENTS + 1];
    struct library_speed speed;
    enum alignment alignment[OPERAND_COUNT];
    /* "cosma_" for a routine of COSMA's, which may call ScaLAPACK's in turn; else NULL. */
    const char *prefix;
    bool may_cross_nodes; /* see struct collective */
    /* Translates or checks flags that differ from the operation's. Returns false if they are
     * invalid. May be NULL. */
    bool (*prepare)(struct call *call);
    /* For a routine that accepts shorter workspaces than its query returns; else NULL. A length of
     * 0 means that the query's answer is the least. */
    struct lengths (*least_workspace)(const struct workspace_dimensions *dimensions);
};

extern const struct pooled_row pooled_rows[POOLED_COUNT];

/* "pdgemm", say. Returns false for a pair that names no routine. */
bool pooled_name(enum pooled_routine routine, enum type type, char name[ROUTINE_NAME_BYTES]);

/* Whether a report may have rows of this name, ELPA's included. */
bool pooled_name_is_known(const char *name);
