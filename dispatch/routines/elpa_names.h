/* The names of ELPA's solvers, for reports and settings. */
#pragma once

#include "routines/names.h"

enum elpa_routine {
    ELPA_EIGENVALUES,
    ELPA_EIGENVECTORS,
    ELPA_GENERALIZED_EIGENVALUES,
    ELPA_GENERALIZED_EIGENVECTORS,
    ELPA_ROUTINE_COUNT
};

struct elpa_row {
    const char *name;   /* without "elpa_" and the type's letter */
    enum routine plain; /* the LAPACK routine whose thresholds apply */
    bool has_vectors, is_generalised;
};

extern const struct elpa_row elpa_rows[ELPA_ROUTINE_COUNT];

/* Writes a name such as "elpa_deigenvectors". */
void elpa_name(enum elpa_routine routine, enum type type, char name[ROUTINE_NAME_BYTES]);

/* Looks up such a name, or one without a type's letter, such as "elpa_eigenvectors". Returns a mask
 * of types as routine_find does, and sets *plain to the row's plain routine. */
unsigned elpa_name_find(const char *name, enum routine *plain);
