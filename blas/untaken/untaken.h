/* The entry points of routines that are timed but never offloaded. */
#pragma once

#include "blas/entry.h"

extern const struct entry_kind untaken_kind;

/* Defines a routine in one type and convention, under its four names. */
#define UNTAKEN(routine, convention, its_type, plain, wide, wheel, wide_wheel)             \
    ENTRIES(plain, wide, wheel, wide_wheel, &untaken_kind, convention, .type = (its_type), \
            .untaken = (routine))
