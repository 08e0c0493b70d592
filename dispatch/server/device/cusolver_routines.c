/* Tells which routines the loaded cuSOLVER lacks, by their null addresses. */
#include "server/device/cusolver_routines.h"

#include "base/sizes.h"

#define DESCRIBE(routine, op, type) {#routine, (void (*)(void))routine, op, type},

static const struct {
    const char *name;
    void (*address)(void);
    enum op op;
    enum type type;
} routines[] = {CUSOLVER_ROUTINES(DESCRIBE)};

const char *routine_missing_for(enum op op, enum type type)
{
    for (int i = 0; i < LENGTH(routines); i++)
        if (!routines[i].address && routines[i].op == op &&
            (routines[i].type == type || routines[i].type == ANY_TYPE))
            return routines[i].name;
    return NULL;
}

const char *routine_missing(int index)
{
    for (int i = 0; i < LENGTH(routines); i++)
        if (!routines[i].address && index-- == 0)
            return routines[i].name;
    return NULL;
}
