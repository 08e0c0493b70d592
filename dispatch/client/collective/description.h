/* A rank's view of one call of a distributed library, such as ScaLAPACK. That library's front end
 * describes the call as a plain one, with the places of its matrices, and says how to make the
 * original call. Its own state is in a struct that starts with this one. */
#pragma once

#include "client/collective/layout.h"
#include "protocol/reason.h"
#include "routines/names.h"

/* On a driver's order, and on a product's smallest dimension. It is no setting, since ranks that
 * disagreed on it would hang. */
enum { COLLECTIVE_GATE = 256 };

/* The library reaches this share of pdgemm's rate, and exchanges messages for each column. */
struct library_speed {
    double efficiency, column_ns;
};

struct collective {
    const struct front_end *front_end;
    struct call call; /* its matrices lie in the pool, once there is one */
    struct library_speed speed;
    bool may_cross_nodes; /* it does so much for each byte that it pays to gather by messages */
    bool is_wrapper;      /* the library may pass the whole call on to another name that we take */
    enum reason local_reason; /* this rank's own, for the vote */

    /* From here on, set by `place`. An operand that does not move has no processes. Columns of a
     * result that pass the end of its array are left out. */
    struct grid grid;
    struct distributed inputs[OPERAND_COUNT], outputs[OPERAND_COUNT];
};

struct front_end {
    /* Finds the grid and the operands' places. With a reason no rank votes, so it may look only at
     * what is the same on all ranks. */
    enum reason (*locate)(struct collective *collective);
    /* Whether the library would accept this rank's other arguments. All ranks ask together, once
     * the vote has passed. It may be NULL. */
    bool (*accepts)(struct collective *collective);
    /* Writes what a pooled call returns beside its operands. */
    void (*finish)(const struct collective *collective);
    /* Makes the original call, which was declined for this reason. */
    void (*forward)(const struct collective *collective, enum reason reason);
    /* These two are called without `place` too. A call that has no valid grid has one rank. */
    int32_t (*ranks)(const struct collective *collective);
    void (*name)(const struct collective *collective, char name[ROUTINE_NAME_BYTES]);
};

/* Where the operand's result goes, or else where it comes from, or NULL. */
const struct distributed *collective_array(const struct collective *collective,
                                           enum operand operand);

/* Whether this rank's leading dimensions are valid. */
bool collective_is_valid_here(const struct collective *collective);

/* Whether B is the same matrix as A on this rank. */
bool collective_shares_input(const struct collective *collective);

/* Of the global arguments. Not negative. */
int32_t collective_hash(const struct collective *collective);
