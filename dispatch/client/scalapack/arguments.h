/* One ScaLAPACK call: from its arguments to a plain call and its operands' places, and back. */
#pragma once

#include "client/collective/description.h"
#include "client/scalapack/names.h"

struct scalapack_arguments {
    const struct pooled_entry *entry;
    const struct pooled_row *row;
    void *const *given;
    int count;
    uint8_t positions[ARG_LIMIT]; /* from 1; 0 if the routine lacks that argument */
};

/* These two look only at what is the same on all ranks. With a reason from either, no rank votes.
 * The first reads the call, and costs little. */
enum reason arguments_parse(struct scalapack_arguments *arguments, struct call *call,
                            const struct pooled_entry *entry, void *const *given);
enum reason arguments_locate(const struct scalapack_arguments *arguments,
                             struct collective *collective);

/* The caller's argument, or NULL if the routine has none such. */
static inline void *arguments_find(const struct scalapack_arguments *arguments, int argument)
{
    int position = arguments->positions[argument];
    return position ? arguments->given[position - 1] : NULL;
}

/* Returns false if A's descriptor names no grid that this rank is in. */
bool arguments_find_grid(const struct scalapack_arguments *arguments, struct grid *grid);

/* Calls the program's own routine, with `given` in place of the caller's. */
void arguments_forward(const struct scalapack_arguments *arguments, void *const *given);

/* Writes what a call that has succeeded returns beside its operands and workspaces. */
void arguments_write_results(const struct scalapack_arguments *arguments,
                             const struct collective *collective);
