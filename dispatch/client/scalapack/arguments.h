/* One ScaLAPACK call: from its arguments to a plain call and its operands' layouts, and back. */
#pragma once

#include "client/collective/description.h"
#include "client/scalapack/names.h"

struct scalapack_arguments {
    const struct pooled_entry *entry;
    const struct pooled_row *row;
    /* The caller's `count` Fortran arguments. */
    void *const *given;
    int count;
    uint8_t positions[ARG_LIMIT]; /* index in `given` plus 1; 0 if the routine lacks it */
};

/* arguments_parse reads the plain call, and is cheap. arguments_locate finds the grid and the
 * operands' layouts. If either returns a reason, the rank skips the vote. So both look only at what
 * is the same on all ranks. */
enum reason arguments_parse(struct scalapack_arguments *arguments, struct call *call,
                            const struct pooled_entry *entry, void *const *given);
enum reason arguments_locate(const struct scalapack_arguments *arguments,
                             struct collective *collective);

/* The caller's pointer, or NULL if the routine has no such argument. */
static inline void *arguments_find(const struct scalapack_arguments *arguments, int argument)
{
    int position = arguments->positions[argument];
    return position ? arguments->given[position - 1] : NULL;
}

/* Returns false if A's descriptor names no grid that this rank is in. */
bool arguments_find_grid(const struct scalapack_arguments *arguments, struct grid *grid);

/* Calls the program's own routine with the arguments `given`, which need not be the caller's. */
void arguments_forward(const struct scalapack_arguments *arguments, void *const *given);

/* After a pooled call, writes the outputs other than operands and workspaces: INFO, M, NZ, IFAIL
 * and so on. */
void arguments_write_results(const struct scalapack_arguments *arguments,
                             const struct collective *collective);
