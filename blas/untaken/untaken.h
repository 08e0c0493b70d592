/* The entry points of routines that are timed but never offloaded. */
#pragma once

#include "blas/entry.h"

extern const struct entry_kind untaken_kind;

#define UNTAKEN_ENTRY(symbol, convention, routine, its_type, its_abi)              \
    ENTRY(symbol, &untaken_kind, convention, .type = (its_type), .abi = (its_abi), \
          .untaken = (routine))

/* Defines a routine in one type and convention, under its four names. */
#define UNTAKEN(routine, convention, type, plain, wide, wheel, wide_wheel) \
    UNTAKEN_ENTRY(plain, convention, routine, type, ABI_LP64)              \
    UNTAKEN_ENTRY(wide, convention, routine, type, ABI_ILP64)              \
    UNTAKEN_ENTRY(wheel, convention, routine, type, ABI_WHEEL)             \
    UNTAKEN_ENTRY(wide_wheel, convention, routine, type, ABI_WHEEL64)
