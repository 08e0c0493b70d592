/* The rows of ELPA's solvers. */
#include "routines/elpa_names.h"

#include <stdio.h>
#include <string.h>

#define PREFIX "elpa_"

const struct elpa_row elpa_rows[ELPA_ROUTINE_COUNT] = {
    [ELPA_EIGENVALUES] = {"eigenvalues", ROUTINE_HEEVD},
    [ELPA_EIGENVECTORS] = {"eigenvectors", ROUTINE_HEEVD, .has_vectors = true},
    [ELPA_GENERALIZED_EIGENVALUES] = {"generalized_eigenvalues", ROUTINE_HEGVD,
                                      .is_generalised = true},
    [ELPA_GENERALIZED_EIGENVECTORS] = {"generalized_eigenvectors", ROUTINE_HEGVD,
                                       .has_vectors = true, .is_generalised = true},
};

void elpa_name(enum elpa_routine routine, enum type type, char name[ROUTINE_NAME_BYTES])
{
    snprintf(name, ROUTINE_NAME_BYTES, PREFIX "%c%s", "sdcz"[type], elpa_rows[routine].name);
}

unsigned elpa_name_find(const char *name, enum routine *plain)
{
    if (strncmp(name, PREFIX, strlen(PREFIX)) != 0)
        return 0;
    unsigned types = 0;
    for (enum elpa_routine routine = 0; routine < ELPA_ROUTINE_COUNT; routine++) {
        for (enum type type = 0; type < TYPE_COUNT; type++) {
            char known[ROUTINE_NAME_BYTES];
            elpa_name(routine, type, known);
            if (strcmp(name, known) == 0 ||
                strcmp(name + strlen(PREFIX), elpa_rows[routine].name) == 0) {
                types |= 1U << type;
                *plain = elpa_rows[routine].plain;
            }
        }
    }
    return types;
}
