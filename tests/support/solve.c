/* The table of LAPACK routines under test, and the two runs that are compared. */
#include <dlfcn.h>
#include <float.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "blasmux.h"
#include "tests/support/solve_kinds.h"

static const struct kind kinds[] = {
    {{"getrf", "getrf"}, "nrAp", getrf_make, direct_check, getrf_errors, .can_fail = true},
    {{"getrs", "getrs"}, "tnrApB", getrs_make, direct_check, getrs_errors, .takes_factors = true},
    {{"gesv", "gesv"}, "nrApB", gesv_make, direct_check, gesv_errors, .can_fail = true},
    {{"potrf", "potrf"}, "unA", potrf_make, direct_check, potrf_errors, .can_fail = true},
    {{"potrs", "potrs"}, "unrAB", potrs_make, direct_check, potrs_errors, .takes_factors = true},
    {{"posv", "posv"}, "unrAB", posv_make, direct_check, posv_errors, .can_fail = true},
    {{"syevd", "heevd"}, "junAbwxz", heev_make, heev_check, heev_errors, .overreads = true},
    {{"geqrf", "geqrf"}, "nrAbw", geqrf_make, direct_check, geqrf_errors},
    {{"getri", "getri"}, "nApw", getri_make, direct_check, getri_errors, .can_fail = true},
    {{"potri", "potri"},
     "unA",
     potri_make,
     direct_check,
     potri_errors,
     .can_fail = true,
     .overreads = true},
    {{"trtri", "trtri"}, "ugnA", trtri_make, direct_check, trtri_errors, .can_fail = true},
    {{"trtrs", "trtrs"}, "utgnrAB", trtrs_make, direct_check, trtrs_errors, .can_fail = true},
    {{"syev", "heev"}, "junAbwy", heev_make, heev_check, heev_errors, .overreads = true},
    {{"syevr", "heevr"}, "jRunAVMbCpwxz", heevx_make, heevr_check, heevx_errors, .overreads = true},
    {{"syevx", "heevx"}, "jRunAVMbCwyqp", heevx_make, heevx_check, heevx_errors, .overreads = true},
    {{"sygv", "hegv"}, "TjunADbwy", hegv_make, heev_check, heev_errors, true, .overreads = true},
    {{"sygvd", "hegvd"}, "TjunADbwxz", hegv_make, heev_check, heev_errors, true, .overreads = true},
    {{"sygvx", "hegvx"},
     "TjRunADVMbCwyqp",
     hegvx_make,
     heevx_check,
     heevx_errors,
     true,
     .overreads = true},
    {{"sygst", "hegst"}, "TunAD", hegst_make, direct_check, hegst_errors, .overreads = true},
    {{"orgqr", "ungqr"},
     "nrkAbw",
     ungqr_make,
     direct_check,
     ungqr_errors,
     .takes_factors = true,
     true},
    {{"ormqr", "unmqr"},
     "StnrkAbCw",
     unmqr_make,
     direct_check,
     unmqr_errors,
     .takes_factors = true,
     true},
    {{"gels", "gels"}, "tnrkABw", gels_make, direct_check, gels_errors, true, .overreads = true},
    {{"gesvd", "gesvd"}, "jJnrAbCDwy", gesvd_make, svd_check, svd_errors, .overreads = true},
    {{"gesdd", "gesdd"}, "jnrAbCDwyq", gesdd_make, svd_check, svd_errors, .overreads = true},
    {{"gelss", "gelss"}, "nrkACboMwy", gelss_make, gelss_check, gelss_errors, .overreads = true},
    {{"gelsd", "gelsd"}, "nrkACboMwyq", gelss_make, gelsd_check, gelss_errors, .overreads = true},
    {{"geev", "geev"}, "NjnAbfECwy", geev_make, geev_check, geev_errors, .overreads = true},
};

enum { KINDS = sizeof kinds / sizeof *kinds, NAME_BYTES = 48 };

static char names[4 * KINDS][8];

static void names_build(void)
{
    for (int i = 0; i < 4 * KINDS; i++)
        snprintf(names[i], sizeof names[i], "%c%s", "sdcz"[i % 4], kinds[i / 4].names[i % 4 / 2]);
}

int lapack_routine_count(void)
{
    return 4 * KINDS;
}

const char *lapack_routine(int index)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, names_build);
    return names[index];
}

static const struct kind *kind_find(const char *routine)
{
    for (int i = 0; i < 4 * KINDS; i++)
        if (strcmp(routine, lapack_routine(i)) == 0)
            return &kinds[i / 4];
    return NULL;
}

bool solve_is_known(const char *routine)
{
    return kind_find(routine) != NULL;
}

static const struct kind *kind_require(const char *routine)
{
    const struct kind *kind = kind_find(routine);
    if (!kind) {
        fprintf(stderr, "%s is not a routine under test\n", routine);
        abort();
    }
    return kind;
}

bool solve_can_fail(const char *routine)
{
    return kind_require(routine)->can_fail;
}

bool solve_takes_factors(const char *routine)
{
    return kind_require(routine)->takes_factors;
}

struct solve_spec solve_spec_random(const char *routine, int largest, unsigned *seed)
{
    struct solve_spec spec = {routine};
    spec.n = 1 + (int)random_below(seed, (unsigned)largest);
    spec.nrhs = 1 + (int)random_below(seed, (unsigned)largest);
    spec.uplo = "UL"[random_below(seed, 2)];
    spec.trans = "NTC"[random_below(seed, 3)];
    spec.job = "NVV"[random_below(seed, 3)];
    spec.padding = (int)random_below(seed, 4);
    spec.seed = random_below(seed, 1000000);
    spec.k = 1 + (int)random_below(seed, (unsigned)largest);
    spec.side = "LR"[random_below(seed, 2)];
    spec.diag = "NU"[random_below(seed, 2)];
    spec.job_right = "NSAO"[random_below(seed, 4)];
    spec.range = "AAIIVVE"[random_below(seed, 7)];
    spec.problem = 1 + (int)random_below(seed, 3);
    spec.spectrum = random_below(seed, SPECTRUM_COUNT);
    return spec;
}

static struct array *array_add(struct solve *solve, int which, struct array described)
{
    struct array *array = &solve->arrays[which];
    *array = described;
    array->ld = (array->rows > 1 ? array->rows : 1) + (which + 1) * solve->spec.padding;
    bool is_unguarded = solve->kind->overreads || solve->spec.unguarded;
    array->release = is_unguarded ? free : NULL;
    array_make(array, is_unguarded ? solve_allocate : NULL, &solve->spec.seed);
    solve->ours.data[which] = array->data;
    return array;
}

struct array *solve_array(struct solve *solve, int which, int rows, int cols, char part)
{
    return array_add(solve, which,
                     (struct array){solve->spec.routine[0], rows, cols, .part = part});
}

struct array *solve_reals(struct solve *solve, int which, int count)
{
    return array_add(solve, which,
                     (struct array){strchr("sc", solve->spec.routine[0]) ? 's' : 'd', count, 1});
}

void solve_flaw_insert(const struct solve *solve, struct array *array)
{
    enum flaw flaw = solve->spec.flaw;
    int middle = (array->rows < array->cols ? array->rows : array->cols) / 2;
    for (int row = 0; row < array->rows && flaw == FLAW_SINGULAR; row++)
        if (array_holds(array, row, middle))
            array_set(array, array->data, row, middle, 0);
    for (int row = 0; row < array->rows && flaw == FLAW_SUBNORMAL; row++)
        array_set(array, array->data, row, middle,
                  array_get(array, array->data, row, middle) *
                      (strchr("sc", array->type) ? 1e-42 : 1e-320));
    if (flaw == FLAW_NAN || flaw == FLAW_HUGE)
        array_set(array, array->data, middle, middle,
                  flaw == FLAW_NAN            ? NAN
                  : strchr("sc", array->type) ? 1e30
                                              : 1e200);
}

void solve_prepare(struct solve *solve, const char *name, int n, int nrhs)
{
    char routine[8];
    snprintf(routine, sizeof routine, "%c%s", solve->spec.routine[0], name);
    struct solve earlier = *solve;
    earlier.kind = kind_require(routine);
    earlier.spec.routine = routine;
    earlier.spec.n = n;
    earlier.spec.nrhs = nrhs;
    solve_call(solve_reference(&earlier), &earlier, &earlier.ours);
    memcpy(solve->theirs.integers, solve->ours.integers, (size_t)n * sizeof(int32_t));
    for (int i = 0; *solve->spec.suffix && i < n; i++)
        solve->ours.integers[i] = ((int32_t *)solve->theirs.integers)[i];
}

double complex solve_given(const struct solve *solve, int which, int row, int col)
{
    const struct array *array = &solve->arrays[which];
    if (!array_holds(array, row, col))
        return conj(array_get(array, array->before, col, row));
    double complex value = array_get(array, array->before, row, col);
    return array->part && row == col ? creal(value) : value;
}

double solve_value(const struct solve *solve, const struct run *run, int which, int index)
{
    return creal(array_get(&solve->arrays[which], run->data[which], index, 0));
}

int64_t solve_count(const struct solve *solve)
{
    return *solve->spec.suffix ? solve->ours.count : (int32_t)solve->ours.count;
}

int64_t solve_integer(const struct solve *solve, int index)
{
    return *solve->spec.suffix ? solve->ours.integers[index]
                               : ((int32_t *)solve->ours.integers)[index];
}

double solve_bound(const struct array *array)
{
    return (strchr("sc", array->type) ? FLT_EPSILON : DBL_EPSILON) * 16 * (8 + array->rows);
}

bool solve_agrees(const struct solve *solve, int which)
{
    const struct array *operand = &solve->arrays[which];
    const char *expected = solve->theirs.data[which];
    double largest = 0;
    double worst = 0;
    for (int col = 0; col < operand->cols; col++) {
        for (int row = 0; row < operand->rows; row++) {
            if (!array_holds(operand, row, col))
                continue;
            double error = cabs(array_get(operand, operand->data, row, col) -
                                array_get(operand, expected, row, col));
            worst = isnan(error) ? INFINITY : fmax(worst, error);
            largest = fmax(largest, cabs(array_get(operand, expected, row, col)));
        }
    }
    return worst <= solve_bound(operand) * largest && array_surroundings_are_intact(operand);
}

const char *direct_check(const struct solve *solve)
{
    static const char *const faults[] = {"wrong A", "wrong B", "wrong C", "wrong D", "wrong E"};
    for (int i = 0; i <= solve->spec.n; i++)
        if (solve_integer(solve, i) != ((int32_t *)solve->theirs.integers)[i])
            return "wrong pivot";
    for (int which = 0; which < ARRAYS; which++)
        if (solve->arrays[which].data && !solve_agrees(solve, which))
            return faults[which];
    return NULL;
}

static void solve_make(struct solve *solve)
{
    size_t integer_bytes =
        2 * ((size_t)solve->spec.n + (size_t)solve->spec.nrhs + (size_t)solve->spec.k) *
        sizeof(int64_t);
    solve->ours.integers = solve_allocate(integer_bytes);
    solve->theirs.integers = solve_allocate(integer_bytes);
    solve->kind->make(solve);
    for (int which = 0; which < ARRAYS; which++) {
        struct array *array = &solve->arrays[which];
        if (!array->data)
            continue;
        memcpy(array->before, array->data, array->bytes);
        solve->theirs.data[which] = memcpy(solve_allocate(array->bytes), array->data, array->bytes);
    }
    solve->ours.count = solve->ours.info = *solve->spec.suffix ? -77 : 77;
}

static const char *solve_check(const struct solve *solve)
{
    const struct solve_spec *s = &solve->spec;
    if ((*s->suffix ? solve->ours.info : (int32_t)solve->ours.info) != (int32_t)solve->theirs.info)
        return "wrong info";
    if (!s->flaw) {
        if (solve->offloaded && solve->ours.best_length != solve->theirs.best_length)
            return "wrong workspace length";
        return solve->kind->check(solve);
    }
    for (int i = 0; i <= s->n; i++)
        if (solve_integer(solve, i) != ((int32_t *)solve->theirs.integers)[i])
            return "wrong pivot";
    for (int which = 0; which < ARRAYS; which++)
        if (solve->arrays[which].data && memcmp(solve->ours.data[which], solve->theirs.data[which],
                                                solve->arrays[which].bytes) != 0)
            return "the arrays are not as LAPACK leaves them";
    return NULL;
}

static struct solve_spec spec_complete(struct solve_spec spec)
{
    spec.uplo = (char)(spec.uplo ? spec.uplo : 'L');
    spec.trans = (char)(spec.trans ? spec.trans : 'N');
    spec.job = (char)(spec.job ? spec.job : 'V');
    spec.side = (char)(spec.side ? spec.side : 'L');
    spec.diag = (char)(spec.diag ? spec.diag : 'N');
    spec.job_right = (char)(spec.job_right ? spec.job_right : 'S');
    spec.range = (char)(spec.range ? spec.range : 'A');
    spec.problem += !spec.problem;
    spec.nrhs = spec.nrhs ? spec.nrhs : spec.n;
    spec.k = spec.k ? spec.k : spec.nrhs;
    spec.suffix = spec.suffix ? spec.suffix : "";
    return spec;
}

static void solve_begin(struct solve *solve, struct solve_spec spec)
{
    *solve = (struct solve){spec_complete(spec), kind_require(spec.routine)};
    solve_make(solve);
}

/* Returns false if the process lacks the routine's name. */
static bool ours_run(struct solve *solve, char name[NAME_BYTES])
{
    const struct solve_spec *s = &solve->spec;
    snprintf(name, NAME_BYTES, "%s%s_%s", s->prefix ? s->prefix : "", s->routine, s->suffix);
    void (*routine)(void) = NULL;
    *(void **)&routine = dlsym(RTLD_DEFAULT, name);
    if (s->start)
        pthread_barrier_wait(s->start);
    if (routine)
        solve_call(routine, solve, &solve->ours);
    solve->offloaded = strcmp(blasmux_last_route(), "gpu") == 0;
    return routine != NULL;
}

static void solve_end(struct solve *solve)
{
    for (int which = 0; which < ARRAYS; which++) {
        array_free(&solve->arrays[which]);
        free(solve->theirs.data[which]);
    }
    free(solve->ours.integers);
    free(solve->theirs.integers);
}

static _Thread_local unsigned long last_digest;

unsigned long solve_digest(void)
{
    return last_digest;
}

const char *solve_run(struct solve_spec spec)
{
    static _Thread_local char text[200];
    struct solve solve;
    char name[NAME_BYTES];
    solve_begin(&solve, spec);
    solve_call(solve_reference(&solve), &solve, &solve.theirs);
    const char *fault = ours_run(&solve, name) ? solve_check(&solve) : "not defined";
    last_digest = (unsigned long)solve.ours.count;
    for (int which = 0; which < ARRAYS; which++)
        if (solve.arrays[which].data)
            last_digest =
                digest_add(last_digest, solve.ours.data[which], solve.arrays[which].bytes);
    const struct solve_spec *s = &solve.spec;
    snprintf(text, sizeof text,
             "%s n %d, nrhs %d, k %d, flags %c%c%c%c%c%c%c%d, spectrum %d, padding %d, seed %u: %s",
             name, s->n, s->nrhs, s->k, s->uplo, s->trans, s->job, s->job_right, s->side, s->diag,
             s->range, s->problem, (int)s->spectrum, s->padding, spec.seed, fault ? fault : "");
    solve_end(&solve);
    return fault ? text : NULL;
}

static struct errors errors_measure(struct solve *solve, const struct run *run)
{
    double epsilon = strchr("sc", solve->spec.routine[0]) ? FLT_EPSILON : DBL_EPSILON;
    struct errors plain = solve->kind->errors(solve, run);
    return (struct errors){plain.residual / epsilon, plain.orthogonality / epsilon,
                           plain.values / epsilon, plain.solution / epsilon};
}

struct comparison solve_compare(struct solve_spec spec, bool measures)
{
    struct solve solve;
    char name[NAME_BYTES];
    solve_begin(&solve, spec);
    if (measures)
        solve_call(solve_reference(&solve), &solve, &solve.theirs);
    struct comparison comparison = {ours_run(&solve, name) &&
                                    (int32_t)solve.ours.info == (int32_t)solve.theirs.info};
    if (measures && comparison.infos_agree && (int32_t)solve.ours.info == 0) {
        comparison.ours = errors_measure(&solve, &solve.ours);
        comparison.theirs = errors_measure(&solve, &solve.theirs);
    }
    solve_end(&solve);
    dense_free_all();
    return comparison;
}

static bool error_is_near(double ours, double theirs)
{
    return ours <= 100 * fmax(theirs, 1);
}

bool comparison_is_good(struct comparison c)
{
    return c.infos_agree && error_is_near(c.ours.residual, c.theirs.residual) &&
           error_is_near(c.ours.orthogonality, c.theirs.orthogonality) &&
           error_is_near(c.ours.values, c.theirs.values) &&
           error_is_near(c.ours.solution, c.theirs.solution);
}
