/* Groups a program's imported routines by whether blasmux takes them, that is, can offload them.
 * What BLAS, LAPACK, ScaLAPACK, ELPA and COSMA import from each other is left out, since it says
 * nothing of the program. */
#include "cli/imports.h"

#include <fnmatch.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/parse.h"
#include "base/sizes.h"
#include "cli/commands.h"
#include "cli/ldd.h"
#include "cli/static_copies.h"
#include "client/scalapack/names.h"

/* Dense routines of cubic cost that have no row in routines/names.c, without the type's letter. */
#define OTHER_HEAVY                                                                             \
    "gemm3m|gemm_batch|gemm_batch_strided|gesvx|posvx|sysv|hesv|sysvx|hesvx|sytrf|hetrf|sytri|" \
    "hetri|"                                                                                    \
    "sytri2|hetri2|pstrf|lauum|pptrf|pptri|ppsv|sptrf|hptrf|sptri|hptri|spsv|hpsv|geqp3|geqpf|" \
    "geqrt|gelqf|"                                                                              \
    "geqlf|gerqf|orglq|unglq|ormlq|unmlq|orgrq|ungrq|ormrq|unmrq|gelsy|getsls|gglse|"           \
    "sytrd|hetrd|orgtr|ungtr|ormtr|unmtr|stedc|steqr|stemr|stevd|stevr|"                        \
    "syev_2stage|heev_2stage|syevd_2stage|heevd_2stage|syevr_2stage|heevr_2stage|"              \
    "spev|hpev|spevd|hpevd|spevx|hpevx|spgv|hpgv|spgvd|hpgvd|spgvx|hpgvx|"                      \
    "gees|geesx|geevx|gehrd|hseqr|trevc|trevc3|trsyl|gges|gges3|ggev|ggev3|ggevx|"              \
    "gebrd|bdsqr|bdsdc|gesvdx|gesvj|gejsv|ggsvd|ggsvd3"
/* A library that defines one of these is a BLAS, LAPACK, ScaLAPACK, ELPA or COSMA. */
#define PROVIDED "dgemm|dgetrf|pdgetrf|elpa_init|cosma_pdgemm"

enum import_group { GROUP_TAKEN, GROUP_NOT_TAKEN, GROUP_LAPACKE, GROUP_COUNT };

/* The entry points of ELPA and COSMA. ELPA's solvers are called through the object that
 * elpa_allocate returns, so imports do not tell them apart. Calls by Intel Fortran's names, or
 * through ELPA's old interface, are not pooled. */
static const struct {
    const char *pattern;
    enum import_group group;
    const char *text; /* the name to show, or NULL for the routine's own */
} other_entries[] = {{"elpa_allocate", GROUP_TAKEN, "elpa"},
                     {"__elpa_MOD_elpa_allocate", GROUP_TAKEN, "elpa"},
                     {"elpa_eigenv*", GROUP_TAKEN, "elpa"},
                     {"elpa_generalized_eigenv*", GROUP_TAKEN, "elpa"},
                     {"elpa_mp_elpa_allocate_", GROUP_NOT_TAKEN},
                     {"*elpa_solve_evp*", GROUP_NOT_TAKEN, "elpa_solve_evp"},
                     {"cosma_p[sdcz]gemm", GROUP_TAKEN}};

enum { NAME_BYTES = 40, MOST_NAMES = 2048 };

struct import_name {
    enum import_group group;
    char text[NAME_BYTES];
};

struct import_names {
    struct import_name list[MOST_NAMES];
    size_t count;
};

static bool prefix_drop(const char **text, const char *prefix)
{
    bool has_it = strncmp(*text, prefix, strlen(prefix)) == 0;
    *text += has_it ? strlen(prefix) : 0;
    return has_it;
}

static bool suffix_drop(char *text, const char *suffix)
{
    size_t length = strlen(text);
    bool has_it = length > strlen(suffix) && strcmp(text + length - strlen(suffix), suffix) == 0;
    if (has_it)
        text[length - strlen(suffix)] = '\0';
    return has_it;
}

/* Strips a symbol's prefixes and suffixes, to give its routine's name in lower case. The group says
 * only whether blasmux exports such a spelling, and not whether it takes that routine. */
static struct import_name symbol_parse(const char *symbol)
{
    struct import_name name;
    prefix_drop(&symbol, "scipy_");
    bool is_cblas = prefix_drop(&symbol, "cblas_");
    bool is_lapacke = prefix_drop(&symbol, "LAPACKE_");
    snprintf(name.text, sizeof name.text, "%s", symbol);
    bool is_fortran = suffix_drop(name.text, "_64_") || suffix_drop(name.text, "64_") ||
                      suffix_drop(name.text, "_");
    bool is_unexported_spelling =
        suffix_drop(name.text, "_64") || (*symbol >= 'A' && *symbol <= 'Z');
    suffix_drop(text_lower(name.text), "_work");
    name.group = is_lapacke                                            ? GROUP_LAPACKE
                 : (is_cblas || is_fortran) && !is_unexported_spelling ? GROUP_TAKEN
                                                                       : GROUP_NOT_TAKEN;
    return name;
}

static bool has_row(const char *name)
{
    enum routine routine = 0;
    return *name && strchr("sdcz", *name) &&
           (__builtin_popcount(routine_find(name, &routine)) == 1 ||
            strcmp(name + 1, "gemmtr") == 0);
}

static bool is_heavy(const char *name)
{
    return has_row(name) ||
           (*name && strchr("sdcz", *name) && parse_choice(name + 1, OTHER_HEAVY) >= 0);
}

static int name_compare(const void *one, const void *other)
{
    const struct import_name *a = one;
    const struct import_name *b = other;
    return a->group != b->group ? (int)a->group - (int)b->group : strcmp(a->text, b->text);
}

static void name_add(struct import_names *names, struct import_name name)
{
    if (names->count < MOST_NAMES)
        lsearch(&name, names->list, &names->count, sizeof name, name_compare);
}

static void symbol_classify(struct import_names *names, const char *symbol)
{
    struct import_name name = symbol_parse(symbol);
    for (int i = 0; i < LENGTH(other_entries); i++) {
        if (fnmatch(other_entries[i].pattern, symbol, 0) != 0)
            continue;
        name.group = other_entries[i].group;
        if (other_entries[i].text)
            snprintf(name.text, sizeof name.text, "%s", other_entries[i].text);
        name_add(names, name);
        return;
    }
    bool is_served = has_row(name.text) || pooled_name_is_known(name.text);
    if (!is_served && !is_heavy(name.text + (*name.text == 'p')))
        return;
    if (!is_served)
        name.group = GROUP_NOT_TAKEN;
    /* A routine that is taken, but not under this spelling. */
    else if (name.group == GROUP_NOT_TAKEN)
        snprintf(name.text, sizeof name.text, "%s", symbol);
    name_add(names, name);
}

static void library_examine(struct findings *findings, struct import_names *names, const char *path)
{
    struct dynamic library = dynamic_read(path);
    static_copies_examine(findings, path, &library);
    bool provides = false;
    for (const char **symbol = library.exports; *symbol && !provides; symbol++)
        provides = parse_choice(symbol_parse(*symbol).text, PROVIDED) >= 0;
    for (const char **symbol = library.imports; *symbol && !provides; symbol++)
        symbol_classify(names, *symbol);
    dynamic_free(&library);
}

static void libraries_examine(struct findings *findings, struct import_names *names,
                              const char *path)
{
    char *listing = ldd_read(path);
    char *unread = listing;
    for (const char *line; (line = ldd_next(&unread));) {
        const char *arrow = strstr(line, " => ");
        if (arrow)
            library_examine(findings, names, arrow + strlen(" => "));
    }
    free(listing);
}

static void group_report(struct findings *findings, const struct import_names *names,
                         enum import_group group)
{
    static const char *const checks[GROUP_COUNT] = {"taken", "not_taken", "lapacke"};
    static const char *const remedies[GROUP_COUNT] = {
        "", "if the time is in these, choose a method that uses a routine that is taken",
        ("see whether blasmux run counts them. It does if LAPACKE calls LAPACK through the dynamic "
         "linker")};
    char *list = text_make("%s", "");
    for (size_t i = 0; i < names->count; i++) {
        if (names->list[i].group != group)
            continue;
        char *longer = text_make("%s%s%s", list, *list ? " " : "", names->list[i].text);
        free(list);
        list = longer;
    }
    if (*list)
        finding_add(findings, checks[group], group == GROUP_TAKEN ? VERDICT_OK : VERDICT_NOTE,
                    remedies[group], "%s", list);
    free(list);
}

void imports_examine(struct findings *findings, const char *path, const struct dynamic *program)
{
    struct import_names *names = allocated(calloc(1, sizeof *names));
    for (const char **symbol = program->imports; *symbol; symbol++)
        symbol_classify(names, *symbol);
    static_copies_examine(findings, path, program);
    if (*program->imports)
        libraries_examine(findings, names, path);
    qsort(names->list, names->count, sizeof *names->list, name_compare);
    for (enum import_group group = 0; group < GROUP_COUNT; group++)
        group_report(findings, names, group);
    if (program->is_library && !names->count)
        finding_add(findings, "taken", VERDICT_NOTE, "",
                    "%s is a library that imports no heavy routine", path);
    free(names);
}
