/* A pooled call uses none of its caller's workspaces. But ScaLAPACK would refuse one that is too
 * short, and returns the best length in each. */
#pragma once

#include "client/scalapack/arguments.h"

/* The starts of WORK, RWORK and IWORK after a query. Each has room for more than its answer, since
 * ScaLAPACK checks a few arguments by broadcasting them through a workspace. */
struct workspace_query {
    union {
        float singles[16];
        double doubles[8];
        int32_t integer;
    } answers[3];
};

/* Makes a workspace query, which is collective. Returns whether the query succeeded and this rank's
 * lengths suffice. */
bool workspace_query(const struct scalapack_arguments *arguments,
                     const struct collective *collective, struct workspace_query *query);

/* Writes the optimal lengths to the first elements of the caller's workspaces. */
void workspace_write_optimal(const struct scalapack_arguments *arguments,
                             const struct workspace_query *query);
