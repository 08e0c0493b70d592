/* The table of heavy routines that are never offloaded, but whose time a report names. */
#pragma once

#include <stdint.h>

enum untaken {
    UNTAKEN_GEMV,
    UNTAKEN_SYTRF,
    UNTAKEN_HETRF,
    UNTAKEN_SYTRI,
    UNTAKEN_HETRI,
    UNTAKEN_GEQP3,
    UNTAKEN_GELSY,
    UNTAKEN_GEES,
    UNTAKEN_GGES,
    UNTAKEN_TRSYL,
    UNTAKEN_COUNT
};

/* A place is an index among the routine's Fortran arguments, from 0. */
struct untaken_row {
    const char *name; /* without the type's letter */
    /* Calls are timed if their matrix has as many elements as a square one of this order. They then
     * take some microseconds, beside which the timing is cheap. */
    int32_t least_order;
    uint8_t m_place, n_place; /* of the matrix's dimensions; both below 5, for size_gate.S */
    uint8_t words;            /* the most arguments in any type, with hidden string lengths */
    uint8_t lwork_places[2];  /* real and complex; 0 if there is no workspace query */
    const char *remedy;       /* a clause that names what to call instead */
};

extern const struct untaken_row untaken_rows[UNTAKEN_COUNT];

/* For a name such as "dgemv". Returns UNTAKEN_COUNT if it has no row. */
enum untaken untaken_find(const char *name);
