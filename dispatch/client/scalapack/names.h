/* The table of ScaLAPACK's names. A row says which plain routine does the work on the gathered
 * matrices, where each argument stands, and what ScaLAPACK demands of a call. */
#pragma once

#include "client/collective/description.h"
#include "client/scalapack/entry.h"
#include "routines/names.h"

enum { POOLED_MAX_ARGUMENTS = 36 };

/* Beyond enum argument, whose ARG_DATA is a vector here. */
enum {
    ARG_MATRIX = 0x80,                       /* plus an operand: an array, IA, JA and DESCA */
    ARG_RESULT = ARG_MATRIX + OPERAND_COUNT, /* the same, if the operand returns in another array */
    ARG_OTHER = ARG_RESULT + OPERAND_COUNT,  /* never looked up */
    ARG_VECTORS_FOUND,
    ARG_CLUSTERS,
    ARG_GAPS,
    ARG_SCALE,
    ARG_LIMIT
};

/* What ScaLAPACK asks of an operand's layout, or a little more. Each includes those before it. */
enum alignment {
    ALIGN_ANY,
    ALIGN_ROWS,   /* it starts a block of rows, of A's size and in A's process row */
    ALIGN_BLOCKS, /* and a block of columns, of that size too and in A's process column */
    ALIGN_ARRAY,  /* and its whole array has the sizes and the source process of A's */
};

/* The local sizes that ScaLAPACK's rules for workspaces are written in. */
struct workspace_dimensions {
    int64_t n, block, ranks;
    int64_t rows, cols; /* of the vectors, on the rank that has most */
    int64_t vectors;    /* that the caller must have room for */
    bool is_complex;
};

struct pooled_row {
    const char *names[2]; /* real and complex, without "p" and the type's letter; or NULL */
    enum routine plain;
    uint16_t arguments[POOLED_MAX_ARGUMENTS + 1];
    struct library_speed speed;
    enum alignment alignment[OPERAND_COUNT];
    const char *prefix;   /* of another library's routine, which may call ScaLAPACK's; or NULL */
    bool may_cross_nodes; /* see struct collective */
    /* Where ScaLAPACK's flags are not the operation's. Returns false if they are invalid. */
    bool (*prepare)(struct call *call);
    /* Where ScaLAPACK accepts less than it answers to a query. A length of 0 leaves the answer. */
    struct lengths (*least_workspace)(const struct workspace_dimensions *dimensions);
};

extern const struct pooled_row pooled_rows[POOLED_COUNT];

/* "pdgemm", say. Returns false for a pair that names no routine. */
bool pooled_name(enum pooled_routine routine, enum type type, char name[ROUTINE_NAME_BYTES]);

/* Whether a report may have rows of this name, ELPA's included. */
bool pooled_name_is_known(const char *name);
