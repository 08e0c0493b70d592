/* A pooled call uses none of its caller's workspaces. But ScaLAPACK would refuse one that is too
 * short, and returns the best length in each. */
#pragma once

#include "client/scalapack/arguments.h"

/* ScaLAPACK checks a few arguments by broadcasting them through the start of a workspace. */
struct workspace_query {
    union {
        float singles[16];
        double doubles[8];
        int32_t integer;
    } answers[3];
};

/* Asks ScaLAPACK, which is a collective call. Returns whether this rank's lengths suffice. */
bool workspace_query(const struct scalapack_arguments *arguments,
                     const struct collective *collective, struct workspace_query *query);

void workspace_write_optimal(const struct scalapack_arguments *arguments,
                             const struct workspace_query *query);
