/* Learns a library's calling conventions by probes: calls that are valid under every convention,
 * and whose results tell them apart. Do not call these from a visitor (loaded.h). */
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

/* The width of the library's integers, which is probed once and cached. Only the plain family needs
 * a probe: the other families' names imply their width. */
enum width probe_width(struct provider *provider);

struct conventions probe_conventions(struct provider *provider);

/* Whether the library's dgemm_ calls back into blasmux, which would recurse for ever. */
bool probe_loops(struct provider *provider);

/* The library that this thread is probing, or NULL. Calls that the library makes to our names
 * meanwhile must be forwarded without starting another probe. */
struct provider *probe_in_progress(void);

/* For an entry point that is not only forwarded, when it is reached during a probe. Returns true if
 * the probe is that of probe_loops, and records the loop. The call is then the probe's own empty
 * dgemm, and the entry point must just return. */
bool probe_note_reentry(void);
