/* How the ScaLAPACK routines of libblasmux_scalapack.so call the client. See collective/entry.h. */
#pragma once

#include "cpu/library.h"
#include "routines/call.h"

/* ScaLAPACK's routines, and others that take the same arguments. Each has a row in names.c. */
enum pooled_routine {
    POOLED_GEMM,
    POOLED_SYMM,
    POOLED_HEMM,
    POOLED_SYRK,
    POOLED_HERK,
    POOLED_SYR2K,
    POOLED_HER2K,
    POOLED_TRMM,
    POOLED_TRSM,
    POOLED_GETRF,
    POOLED_GETRS,
    POOLED_GESV,
    POOLED_POTRF,
    POOLED_POTRS,
    POOLED_POSV,
    POOLED_GETRI,
    POOLED_POTRI,
    POOLED_TRTRI,
    POOLED_HEEV,
    POOLED_HEEVD,
    POOLED_HEEVR,
    POOLED_HEEVX,
    POOLED_HEGVX,
    POOLED_HEGST,
    POOLED_HENGST,
    POOLED_GESVD,
    POOLED_COSMA_GEMM,
    POOLED_COUNT
};

/* The program's BLACS routines, by their Fortran names. */
struct blacs {
    cpu_function gridinfo, igamx2d, igesd2d, igerv2d, get, gridinit, gridexit;
};

struct pooled_entry {
    enum pooled_routine routine;
    enum type type;
    cpu_function target; /* the program's own routine */
    struct blacs blacs;  /* all NULL if any is missing */
};

/* Makes the call, pooled or by entry->target. `given` holds the Fortran arguments. */
__attribute__((visibility("default"))) void blasmux_private_pool(const struct pooled_entry *entry,
                                                                 void *const *given);

/* For pilaenv_: the PBLAS panel width, in columns, for the declined call that this thread is in. It
 * is the same on all ranks, and 0 leaves PBLAS's own. */
__attribute__((visibility("default"))) int32_t blasmux_private_panel_width(void);
