/* Learns a library's conventions by calls that are valid under all of them. Not for a visitor. */
#pragma once

#include "cpu/provider.h"

/* How Fortran functions give back single and complex results. */
enum result_style {
    RESULT_UNKNOWN,
    RESULT_AS_IN_C, /* as gfortran has it */
    RESULT_F2C,     /* a single as a double; a complex number through a first argument */
};

struct conventions {
    enum width width;
    enum result_style singles, complexes;
};

/* Calls the library only the first time. A suffixed or prefixed name says its width by itself. */
enum width probe_width(struct provider *provider);

struct conventions probe_conventions(struct provider *provider);

/* Whether the library's dgemm comes back to blasmux. */
bool probe_loops(struct provider *provider);

/* The library that this thread is probing, or NULL. What it calls meanwhile must be passed on, with
 * no further probe. */
struct provider *probe_in_progress(void);

/* For an entry point that is reached during a probe: notes it, if it is of a routine that we could
 * offload. Returns whether that is our own dgemm come back, which has nothing to compute. */
bool probe_note_reentry(void);
