/* Makes random BLACS grids, and finds blasmux's API with dlsym. */
#include "tests/scalapack/job.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

void Cblacs_pinfo(int *own, int *count);
void Cblacs_get(int context, int what, int *value);
void Cblacs_gridmap(int *context, int *members, int ld, int rows, int cols);
void Cblacs_gridinfo(int context, int *rows, int *cols, int *row, int *col);

enum { MAX_RANKS = 32 };

static char **options;
int rank, ranks;

void job_start(char **given)
{
    options = given;
    Cblacs_pinfo(&rank, &ranks);
    if (ranks > MAX_RANKS)
        exit(2);
}

const char *option(const char *key, const char *fallback)
{
    for (char **each = options; *each; each++)
        if (strncmp(*each, key, strlen(key)) == 0 && (*each)[strlen(key)] == '=')
            return *each + strlen(key) + 1;
    return fallback;
}

int option_number(const char *key, const char *fallback)
{
    return (int)strtol(option(key, fallback), NULL, 10);
}

union symbol symbol_find(void *library, const char *name)
{
    return (union symbol){dlsym(library, name)};
}

void mode_set(enum blasmux_mode mode)
{
    union symbol function = symbol_find(RTLD_DEFAULT, "blasmux_set_mode");
    if (function.address)
        function.set_mode(mode);
}

const char *last_route(void)
{
    return symbol_find(RTLD_DEFAULT, "blasmux_last_route").last_route();
}

bool list_has(const char *list, const char *name, size_t length)
{
    for (const char *at = list; at; at = strchr(at, ',') ? strchr(at, ',') + 1 : NULL)
        if (strcspn(at, ",") == length && strncmp(at, name, length) == 0)
            return true;
    return false;
}

/* Collective. Ranks that are not among `members` get an invalid context. */
static struct blacs_grid grid_make(int *members, int count)
{
    struct blacs_grid grid = {.own = {-1, -1}};
    int rows = random_between(1, count);
    while (count % rows)
        rows--;
    Cblacs_get(-1, 0, &grid.context);
    Cblacs_gridmap(&grid.context, members, rows, rows, count / rows);
    Cblacs_gridinfo(grid.context, &grid.size[0], &grid.size[1], &grid.own[0], &grid.own[1]);
    return grid;
}

struct blacs_grid grid_make_random(uint64_t seed)
{
    const char *grids = option("grids", "");
    int order[MAX_RANKS] = {0};
    random_seed(seed);
    for (int i = 0; i < ranks; i++) {
        int other = *grids ? i : random_between(0, i);
        order[i] = order[other];
        order[other] = i;
    }
    int first = *grids ? ranks / (strcmp(grids, "halves") == 0 ? 2 : 1)
                       : ranks - random_between(0, 1) * random_between(0, ranks - 1);
    int second = *grids ? ranks - first : random_between(0, ranks - first);
    struct blacs_grid grid = grid_make(order, first);
    struct blacs_grid other = second ? grid_make(order + first, second) : grid;
    bool is_second = grid.own[0] < 0;
    grid = is_second ? other : grid;
    grid.seed = seed * 1000 + (is_second ? 500 : 0);
    return grid;
}
