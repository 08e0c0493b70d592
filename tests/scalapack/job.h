/* What the test programs that run under MPI share: their options, their grids, and blasmux's API
 * where it is loaded. */
#pragma once

#include "blasmux.h"
#include "tests/scalapack/array.h"

extern int rank, ranks;

/* The options are KEY=VALUE, and end with NULL. */
void job_start(char **given);
const char *option(const char *key, const char *fallback);
int option_number(const char *key, const char *fallback);

/* Whether a comma-separated list has an item equal to the first `length` bytes of `name`. */
bool list_has(const char *list, const char *name, size_t length);

/* Collective. Makes one grid or two, as the option `grids` says, and returns this rank's. A rank
 * that is in neither gets a position of -1. */
struct blacs_grid grid_make_random(uint64_t seed);

union symbol {
    void *address;
    void (*routine)(void);
    const char *(*last_route)(void);
    enum blasmux_mode (*set_mode)(enum blasmux_mode mode);
};

union symbol symbol_find(void *library, const char *name);

/* mode_set does nothing if blasmux is not loaded. */
void mode_set(enum blasmux_mode mode);
const char *last_route(void);
