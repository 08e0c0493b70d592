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
    enum routine plain; /* whose thresholds it has */
    bool has_vectors, is_generalised;
};

extern const struct elpa_row elpa_rows[ELPA_ROUTINE_COUNT];

/* "elpa_deigenvectors", say. */
void elpa_name(enum elpa_routine routine, enum type type, char name[ROUTINE_NAME_BYTES]);

/* As routine_find, for such a name or for "elpa_eigenvectors". It gives the plain routine. */
unsigned elpa_name_find(const char *name, enum routine *plain);
