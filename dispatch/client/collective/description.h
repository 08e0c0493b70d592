/* One rank's description of one call to a distributed library, such as ScaLAPACK. The library's
 * front end describes the call as a plain one plus the block-cyclic layouts of its matrices, and
 * says how to make the original call. A front end keeps its own state in a struct whose first
 * member is the struct collective. */
#pragma once

#include "client/collective/layout.h"
#include "protocol/reason.h"
#include "routines/names.h"

/* The ranks vote only if a LAPACK call's k, or a BLAS call's smallest dimension, is at least this.
 * It is not a setting, since ranks that disagreed on it would hang. */
enum { COLLECTIVE_GATE = 256 };

/* The cost model of the library's own routine. `efficiency` is the fraction of pdgemm's flop rate
 * that it reaches, and `column_ns` the time of the messages that it exchanges for each column. */
struct library_speed {
    double efficiency, column_ns;
};

struct collective {
    const struct front_end *front_end;
    struct call call; /* its matrices lie in the pool, once there is one */
    struct library_speed speed;
    /* The call has so many flops for each byte that gathering it from other nodes by messages
     * pays. */
    bool may_cross_nodes;
    /* The library may pass the whole call on to another intercepted routine, as COSMA does. */
    bool is_wrapper;
    enum reason local_reason; /* why this rank would decline the call; goes into the vote */

    /* The remaining fields are set by front_end.locate. An operand that is not gathered, or not
     * scattered, has rows.processes = 0. Columns of a result that pass the end of its array are
     * left out. */
    struct grid grid;
    struct distributed inputs[OPERAND_COUNT], outputs[OPERAND_COUNT];
};

struct front_end {
    /* Fills in `grid`, `inputs` and `outputs`. If it returns a reason, this rank skips the vote. So
     * the reason may depend only on what is the same on all ranks. */
    enum reason (*locate)(struct collective *collective);
    /* Whether the library would accept this rank's other arguments, such as its workspaces.
     * Collective: all ranks call it once the vote has passed. May be NULL. */
    bool (*accepts)(struct collective *collective);
    /* Writes what a pooled call returns beside its operands, such as `info`. */
    void (*finish)(const struct collective *collective);
    /* Makes the original call, which was declined for this reason. */
    void (*forward)(const struct collective *collective, enum reason reason);
    /* The number of ranks, and the routine's name for reports. Both must work without `locate`. A
     * call that has no valid grid has one rank. */
    int32_t (*ranks)(const struct collective *collective);
    void (*name)(const struct collective *collective, char name[ROUTINE_NAME_BYTES]);
};

/* The operand's output array, or else its input array, or NULL if it has neither. */
const struct distributed *collective_array(const struct collective *collective,
                                           enum operand operand);

/* Whether this rank's leading dimensions are valid. */
bool collective_is_valid_here(const struct collective *collective);

/* Whether B is the same matrix as A on this rank. */
bool collective_shares_input(const struct collective *collective);

/* A non-negative hash of the arguments that must be the same on all ranks. */
int32_t collective_hash(const struct collective *collective);
