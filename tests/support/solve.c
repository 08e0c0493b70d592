#include "tests/support/solve.h"

#include <dlfcn.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "blasmux.h"

const char *const lapack_routines[LAPACK_ROUTINES] = {
    "sgetrf", "dgetrf", "cgetrf", "zgetrf", "sgetrs", "dgetrs", "cgetrs",
    "zgetrs", "sgesv",  "dgesv",  "cgesv",  "zgesv",  "spotrf", "dpotrf",
    "cpotrf", "zpotrf", "spotrs", "dpotrs", "cpotrs", "zpotrs", "sposv",
    "dposv",  "cposv",  "zposv",  "ssyevd", "dsyevd", "cheevd", "zheevd"};

/* One run of the routine. `vector` holds the pivots or the eigenvalues. */
struct run {
    char *a, *b;
    int64_t *vector;
    int64_t info;
    float complex best_length;
};

struct solve {
    struct solve_spec spec;
    struct array a, b;
    struct run ours, theirs;
};

struct solve_spec solve_draw(const char *routine, int largest, unsigned *seed)
{
    struct solve_spec spec = {routine};
    spec.n = 1 + (int)random_below(seed, (unsigned)largest);
    spec.nrhs = 1 + (int)random_below(seed, (unsigned)largest);
    spec.uplo = "UL"[random_below(seed, 2)];
    spec.trans = "NTC"[random_below(seed, 3)];
    spec.job = "NVV"[random_below(seed, 3)];
    spec.padding = (int)random_below(seed, 4);
    spec.seed = random_below(seed, 1000000);
    return spec;
}

static bool is(const struct solve *solve, const char *part)
{
    return strstr(solve->spec.routine, part) != NULL;
}

/* OpenBLAS's eigenvalue routines read one column past the matrix, so theirs has no guard page. */
enum { SLACK_BYTES = 1 << 15 };

static void *zeroed(size_t bytes)
{
    void *memory = calloc(bytes + SLACK_BYTES, 1);
    if (!memory)
        abort();
    return memory;
}

static void routine_call(void (*routine)(void), const struct solve *solve, const char *name,
                         struct run *run)
{
    const struct solve_spec *s = &solve->spec;
    int64_t n = s->n;
    int64_t nrhs = s->nrhs;
    int64_t length = 2 * n * n + 70 * n + 3;
    char *work = zeroed((size_t)length * 32);
    typedef const void *p;
    p lda = &solve->a.ld;
    p ldb = &solve->b.ld;
    p rwork = work + length * 16;
    p iwork = work + length * 24;
    const struct {
        const char *name;
        p x[13];
    } lists[] = {
        {"getrf", {&n, &nrhs, run->a, lda, run->vector, &run->info}},
        {"getrs", {&s->trans, &n, &nrhs, run->a, lda, run->vector, run->b, ldb, &run->info}},
        {"gesv", {&n, &nrhs, run->a, lda, run->vector, run->b, ldb, &run->info}},
        {"potrf", {&s->uplo, &n, run->a, lda, &run->info}},
        {"syevd",
         {&s->job, &s->uplo, &n, run->a, lda, run->vector, work, &length, iwork, &length,
          &run->info}},
        {"heevd",
         {&s->job, &s->uplo, &n, run->a, lda, run->vector, work, &length, rwork, &length, iwork,
          &length, &run->info}},
        {"po", {&s->uplo, &n, &nrhs, run->a, lda, run->b, ldb, &run->info}},
    };
    int i = 0;
    while (!strstr(name, lists[i].name))
        i++;
    const p *x = lists[i].x;
    ((void (*)(p, p, p, p, p, p, p, p, p, p, p, p, p, size_t, size_t))routine)(
        x[0], x[1], x[2], x[3], x[4], x[5], x[6], x[7], x[8], x[9], x[10], x[11], x[12], 1, 1);
    memcpy(&run->best_length, work, sizeof run->best_length);
    free(work);
}

/* One heavy element in each column makes the pivots certain and the matrix well conditioned. */
static void matrix_shape(struct solve *solve)
{
    struct array *a = &solve->a;
    int order = a->rows < a->cols ? a->rows : a->cols;
    for (int col = 0; col < order; col++) {
        int row = is(solve, "ge") ? (col + order / 3) % order : col;
        double weight = is(solve, "evd") ? 1 + col % 7 : a->rows + a->cols;
        /* The imaginary part of a Hermitian diagonal is not to be read. */
        array_set(a, a->data, row, col,
                  weight + (is(solve, "ge") ? 0.25 : 1e30) * (double complex)I);
    }
    int middle = order / 2;
    for (int row = 0; row < a->rows && solve->spec.flaw == FLAW_SINGULAR; row++)
        if (array_holds(a, row, middle))
            array_set(a, a->data, row, middle, 0);
    if (solve->spec.flaw == FLAW_NAN || solve->spec.flaw == FLAW_HUGE)
        array_set(a, a->data, middle, middle,
                  solve->spec.flaw == FLAW_NAN ? NAN
                  : strchr("sc", a->type)      ? 1e30
                                               : 1e200);
}

static void solve_make(struct solve *solve)
{
    struct solve_spec *s = &solve->spec;
    char type = s->routine[0];
    solve->a = (struct array){type, s->n, is(solve, "getrf") ? s->nrhs : s->n, s->n + s->padding,
                              .part = (char)(is(solve, "ge") ? 0 : s->uplo)};
    solve->b = (struct array){type, s->n, is(solve, "rs") || is(solve, "sv") ? s->nrhs : 0,
                              s->n + 2 * s->padding};
    solve->a.release = is(solve, "evd") ? free : NULL;
    array_make(&solve->a, is(solve, "evd") ? zeroed : NULL, &s->seed);
    array_make(&solve->b, NULL, &s->seed);
    matrix_shape(solve);
    size_t vector_bytes = ((size_t)s->n + 1) * sizeof(int64_t);
    solve->ours = (struct run){solve->a.data, solve->b.data, zeroed(vector_bytes)};
    solve->theirs =
        (struct run){zeroed(solve->a.bytes), zeroed(solve->b.bytes), zeroed(vector_bytes)};
    if (is(solve, "trs")) {
        char name[16];
        snprintf(name, sizeof name, "%.5sf_", s->routine);
        struct solve square = *solve;
        square.spec.nrhs = s->n;
        routine_call(reference_find(name), &square, name, &solve->ours);
        memcpy(solve->theirs.vector, solve->ours.vector, vector_bytes);
        for (int i = 0; *s->suffix && i < s->n; i++)
            solve->ours.vector[i] = ((int32_t *)solve->theirs.vector)[i];
    }
    memcpy(solve->a.before, solve->a.data, solve->a.bytes);
    memcpy(solve->b.before, solve->b.data, solve->b.bytes);
    memcpy(solve->theirs.a, solve->a.data, solve->a.bytes);
    memcpy(solve->theirs.b, solve->b.data, solve->b.bytes);
    solve->ours.info = *s->suffix ? -77 : 77;
}

static double bound_of(const struct array *operand)
{
    return (strchr("sc", operand->type) ? FLT_EPSILON : DBL_EPSILON) * 16 * (8 + operand->rows);
}

static bool operand_agrees(const struct array *operand, const char *expected)
{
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
    return worst <= bound_of(operand) * largest && array_surroundings_are_intact(operand);
}

static double eigenvalue(const struct solve *solve, const struct run *run, int i)
{
    return strchr("sc", solve->a.type) ? ((const float *)run->vector)[i]
                                       : ((const double *)run->vector)[i];
}

static const char *eigenvectors_check(const struct solve *solve, double bound)
{
    const struct array *a = &solve->a;
    for (int j = 0; j < a->cols; j += 1 + a->cols / 16) {
        double length = 0;
        for (int i = 0; i < a->rows; i++) {
            double complex v = array_get(a, a->data, i, j);
            double complex sum = -eigenvalue(solve, &solve->ours, j) * v;
            for (int l = 0; l < a->rows; l++) {
                double complex given = array_holds(a, i, l) ? array_get(a, a->before, i, l)
                                                            : conj(array_get(a, a->before, l, i));
                sum += (i == l ? creal(given) : given) * array_get(a, a->data, l, j);
            }
            length += creal(v * conj(v));
            if (!(cabs(sum) <= bound))
                return "wrong eigenvector";
        }
        if (!(fabs(length - 1) <= bound))
            return "an eigenvector's length is not 1";
    }
    return NULL;
}

static const char *eigenproblem_check(const struct solve *solve)
{
    double bound = bound_of(&solve->a) * 8;
    for (int i = 0; i < solve->spec.n; i++)
        if (!(fabs(eigenvalue(solve, &solve->ours, i) - eigenvalue(solve, &solve->theirs, i)) <=
              bound))
            return "wrong eigenvalue";
    struct array written = solve->a;
    written.part = (char)(solve->spec.job == 'V' ? 0 : written.part);
    if (!array_surroundings_are_intact(&written))
        return "wrote outside A";
    if (solve->spec.n > 1 && solve->ours.best_length != solve->theirs.best_length)
        return "wrong workspace length";
    return solve->spec.job == 'V' ? eigenvectors_check(solve, bound) : NULL;
}

static const char *solve_check(const struct solve *solve)
{
    const struct solve_spec *s = &solve->spec;
    if ((*s->suffix ? solve->ours.info : (int32_t)solve->ours.info) != (int32_t)solve->theirs.info)
        return "wrong info";
    for (int i = 0; is(solve, "ge") && i <= s->n; i++)
        if ((*s->suffix ? solve->ours.vector[i] : ((int32_t *)solve->ours.vector)[i]) !=
            ((int32_t *)solve->theirs.vector)[i])
            return "wrong pivot";
    if (s->flaw) {
        bool same = memcmp(solve->a.data, solve->theirs.a, solve->a.bytes) == 0 &&
                    memcmp(solve->b.data, solve->theirs.b, solve->b.bytes) == 0;
        return same ? NULL : "the arrays are not as LAPACK leaves them";
    }
    if (is(solve, "evd"))
        return eigenproblem_check(solve);
    if (!operand_agrees(&solve->a, solve->theirs.a))
        return "wrong A";
    return operand_agrees(&solve->b, solve->theirs.b) ? NULL : "wrong solution";
}

const char *solve_run(struct solve_spec spec)
{
    static _Thread_local char text[200];
    spec.uplo = (char)(spec.uplo ? spec.uplo : 'L');
    spec.trans = (char)(spec.trans ? spec.trans : 'N');
    spec.job = (char)(spec.job ? spec.job : 'V');
    spec.suffix = spec.suffix ? spec.suffix : "";
    struct solve solve = {spec};
    solve_make(&solve);
    char name[48];
    snprintf(name, sizeof name, "%s_", spec.routine);
    /* OpenBLAS's LAPACK would bring some of its products to blasmux. */
    enum blasmux_mode mode = blasmux_set_mode(BLASMUX_MODE_CPU);
    routine_call(reference_find(name), &solve, name, &solve.theirs);
    blasmux_set_mode(mode);
    snprintf(name, sizeof name, "%s%s_%s", spec.prefix ? spec.prefix : "", spec.routine,
             spec.suffix);
    void (*routine)(void) = NULL;
    *(void **)&routine = dlsym(RTLD_DEFAULT, name);
    if (routine)
        routine_call(routine, &solve, name, &solve.ours);
    const char *fault = routine ? solve_check(&solve) : "not defined";
    snprintf(text, sizeof text, "%s n %d, nrhs %d, flags %c%c%c, padding %d, seed %u: %s", name,
             spec.n, spec.nrhs, spec.uplo, spec.trans, spec.job, spec.padding, spec.seed,
             fault ? fault : "");
    array_free(&solve.a);
    array_free(&solve.b);
    void *const owned[] = {solve.ours.vector, solve.theirs.a, solve.theirs.b, solve.theirs.vector};
    for (size_t i = 0; i < sizeof owned / sizeof *owned; i++)
        free(owned[i]);
    return fault ? text : NULL;
}
