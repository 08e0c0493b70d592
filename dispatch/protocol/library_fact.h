/* What `blasmuxd --libraries` tells the doctor, one fact to a message. For each library the outcome
 * comes first, and then the places that were tried in vain. */
#pragma once

#include <limits.h>
#include <stdint.h>

enum cuda_library { LIBRARY_CUBLAS, LIBRARY_CUSOLVER, CUDA_LIBRARY_COUNT };

/* Each comment gives the fact's `subject`, and then its `detail` if it has one. */
enum fact_kind {
    FACT_LOADED,  /* the library's path, and its version */
    FACT_MISSING, /* its soname: no place has a usable one */
    FACT_UNBUILT, /* the path of blasmux's own module for it, and why that cannot be read */
    FACT_LACKS,   /* the routines that the loaded library lacks */
    FACT_ABSENT,  /* a place that has no such file */
    FACT_REFUSED, /* a place that has it, and why it was passed over */
};

struct library_fact {
    int32_t library, kind;
    int32_t cuda_major; /* of the build; 0 if that has no CUDA */
    char subject[PATH_MAX], detail[PATH_MAX];
};
_Static_assert(sizeof(struct library_fact) == 12 + 2 * PATH_MAX, "it has no padding");
