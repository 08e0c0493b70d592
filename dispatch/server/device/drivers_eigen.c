/* Hermitian eigenproblems. A generalised problem is reduced to a standard one by Cholesky, and a
 * range is cut from the whole spectrum. That wastes little: nearly all the time goes to the
 * reduction to tridiagonal form, which a range needs too. Each stage checks its own result.
 *
 * The operand D is LAPACK's B. call->problem is its itype: 1 for A x = lambda D x, 2 for A D x =
 * lambda x, and 3 for D A x = lambda x. */
#include "server/device/drivers_eigen.h"

#include "server/device/checked.h"
#include "server/device/drivers_linear.h"
#include "server/device/spectrum.h"

static struct hermitian hermitian_of(const struct call *call, enum operand operand)
{
    return (struct hermitian){view_of(call, operand), call->uplo};
}

void heevd_drive(struct sequence *sequence, struct call *call)
{
    spectrum_compute(sequence, hermitian_of(call, OPERAND_A), view_of(call, OPERAND_B),
                     (struct view){0});
}

/* Returns the index of the first eigenvalue in the range. For a range of values (low, high], it
 * also sets call->count. */
static int64_t range_find(struct sequence *sequence, struct call *call, struct view values)
{
    if (call->range != 'V')
        return call->range == 'I' ? call->first : 0;
    const struct scalar *ascending = view_values(sequence, values);
    if (!ascending)
        return 0;
    int64_t first = 0;
    while (first < values.rows && ascending[first].re <= call->low)
        first++;
    int64_t end = first;
    while (end < values.rows && ascending[end].re <= call->high)
        end++;
    call->count = end - first;
    return first;
}

/* Computes the whole spectrum, and copies the range to the outputs. Programs count a range with job
 * 'N', and then allocate that many vectors for a call with job 'V'. The two counts must agree, so
 * both calls compute alike. The first also takes the second's device memory, so that either both
 * run on the GPU or both are too large. */
static void range_compute(struct sequence *sequence, struct call *call,
                          struct view original_grading)
{
    struct view wanted = view_of(call, OPERAND_B);
    struct view vectors = view_of(call, OPERAND_C);
    struct view values = view_make(sequence, wanted.type, call->m, 1);
    if (call->range == 'V' && call->job == 'N')
        view_make(sequence, call->type, call->m, call->m);
    spectrum_compute(sequence, hermitian_of(call, OPERAND_A), values, original_grading);
    int64_t first = range_find(sequence, call, values);
    /* All of each output is downloaded, whatever the count is. */
    if (call->range == 'V') {
        view_zero(sequence, wanted);
        view_zero(sequence, vectors);
    }
    view_copy(sequence, view_top(wanted, call->count), 'N',
              view_part(values, (struct block){first, 0, call->count, 1}));
    view_copy(sequence, view_left(vectors, call->count), 'N',
              view_part(view_of(call, OPERAND_A), (struct block){0, first, call->m, call->count}));
}

void heevx_drive(struct sequence *sequence, struct call *call)
{
    range_compute(sequence, call, (struct view){0});
}

/* The congruence that reduces a generalised problem to standard form: A becomes inv(L) A inv(L)^H,
 * or else L^H A L. */
struct congruence {
    struct hermitian a;
    struct triangle factor;
    bool holds_transpose; /* `factor` holds L^H, not L */
    bool solves;          /* the form with inv(L), for problem 1 */
};

/* The congruence of LAPACK's hegst, where D = L L^H. */
static struct congruence congruence_of(const struct call *call)
{
    return (struct congruence){hermitian_of(call, OPERAND_A),
                               {view_of(call, OPERAND_D), call->uplo, 'N'},
                               call->uplo == 'U',
                               call->problem == '1'};
}

/* The trans letter with which op(c.factor) is L or, if `transposed`, L^H. */
static char factor_trans(struct congruence c, bool transposed)
{
    return c.holds_transpose == transposed ? 'N' : 'C';
}

/* The left half of the congruence: b = inv(L) b, or else L^H b. */
static void congruence_apply_left(struct sequence *sequence, struct congruence c, struct view b)
{
    if (c.solves)
        triangle_solve(sequence, 'L', factor_trans(c, false), c.factor, b);
    else
        triangle_multiply(sequence, 'L', factor_trans(c, true), c.factor, b);
}

static void congruence_apply(struct sequence *sequence, struct congruence c)
{
    int64_t used_bytes = sequence->used_bytes;
    struct view a = c.a.view;
    struct view identity = view_make(sequence, a.type, a.rows, a.rows);
    struct view whole = view_make(sequence, a.type, a.rows, a.rows);
    /* The product with the identity fills in the other triangle, exactly. */
    view_set_identity(sequence, identity);
    hermitian_multiply(sequence, whole, 0, c.a, identity);
    congruence_apply_left(sequence, c, whole);
    if (c.solves)
        triangle_solve(sequence, 'R', factor_trans(c, true), c.factor, whole);
    else
        triangle_multiply(sequence, 'R', factor_trans(c, false), c.factor, whole);
    /* Rounding has left the result C not quite Hermitian. C has a small backward error, and so has
     * (C + C^H) / 2, which is stored. One triangle of C alone has an error that grows with the
     * condition number of D. */
    view_copy(sequence, a, 'N', whole);
    view_add(sequence, a, 0.5, 'C', whole, 0.5);
    sequence->used_bytes = used_bytes;
}

/* Multiplies the probe by L A L^H or, if `transposed`, by L^H A L. */
static struct probe congruence_probe(struct sequence *sequence, struct congruence c,
                                     bool transposed, struct probe probe)
{
    probe = probe_triangle(sequence, factor_trans(c, !transposed), c.factor, probe);
    probe = probe_hermitian(sequence, c.a, probe);
    return probe_triangle(sequence, factor_trans(c, transposed), c.factor, probe);
}

/* Overwrites A with the reduced matrix C, and checks that L C L^H = A, or else that C = L^H A L. */
static void congruence_apply_checked(struct sequence *sequence, struct congruence c)
{
    int64_t used_bytes = sequence->used_bytes;
    struct probe start = probe_start(sequence, c.a.view.type, c.a.view.rows);
    struct probe expected = c.solves ? probe_hermitian(sequence, c.a, start)
                                     : congruence_probe(sequence, c, true, start);
    congruence_apply(sequence, c);
    struct probe found = c.solves ? congruence_probe(sequence, c, false, start)
                                  : probe_hermitian(sequence, c.a, start);
    probe_require_equal(sequence, "a reduction to standard form", found, expected,
                        rounding_bound(c.a.view));
    sequence->used_bytes = used_bytes;
}

void hegst_drive(struct sequence *sequence, struct call *call)
{
    congruence_apply_checked(sequence, congruence_of(call));
}

/* Estimates min over i of S(i, i) sqrt(D(i, i)), where `grading` is S W. That is the square root of
 * the least scale (see spectrum_check.c) that L^H A L gets from the grading of A and D alone. */
static double least_root_estimate(struct sequence *sequence, const struct call *call,
                                  struct view grading)
{
    const struct scalar *weights = probe_norms(sequence, grading);
    const struct scalar *diagonal = view_values(sequence, view_diagonal(view_of(call, OPERAND_D)));
    double least = INFINITY;
    for (int64_t i = 0; weights && diagonal && i < call->m; i++)
        least = fmin(least, weights[i].re * sqrt(fabs(diagonal[i].re)));
    return least;
}

/* Factors D, and reduces the pencil (A, D) to standard form. Returns the `original_grading` of
 * struct spectrum. In L^H A L a nearly singular D makes small eigenvalues too, but by cancellation,
 * so LAPACK does not compute those accurately either. For problems 2 and 3, adding shift * W puts a
 * floor under the scales, which exempts those eigenvalues. */
static struct view pencil_reduce(struct sequence *sequence, struct call *call)
{
    struct view grading = grading_probes(sequence, hermitian_of(call, OPERAND_A));
    bool shifts = call->problem != '1';
    double shift = shifts ? least_root_estimate(sequence, call, grading) : 0;
    cholesky_factor(sequence, hermitian_of(call, OPERAND_D));
    hegst_drive(sequence, call);
    congruence_apply_left(sequence, congruence_of(call), grading);
    if (shifts)
        view_add(sequence, grading, 1, 'N', probe_vectors(sequence, call->type, call->m, NULL),
                 shift);
    return grading;
}

/* Turns the standard problem's eigenvectors y into the pencil's: x = inv(L)^H y, or in problem 3 x
 * = L y. */
static void vectors_back_transform(struct sequence *sequence, const struct call *call,
                                   struct view vectors)
{
    struct congruence c = congruence_of(call);
    if (call->job == 'V' && call->problem == '3')
        triangle_multiply_checked(sequence, factor_trans(c, false), c.factor, vectors);
    else if (call->job == 'V')
        triangle_solve_checked(sequence, 'L', factor_trans(c, true), c.factor, vectors);
}

void hegvd_drive(struct sequence *sequence, struct call *call)
{
    struct view grading = pencil_reduce(sequence, call);
    spectrum_compute(sequence, hermitian_of(call, OPERAND_A), view_of(call, OPERAND_B), grading);
    vectors_back_transform(sequence, call, view_of(call, OPERAND_A));
}

void hegvx_drive(struct sequence *sequence, struct call *call)
{
    struct view grading = pencil_reduce(sequence, call);
    range_compute(sequence, call, grading);
    vectors_back_transform(sequence, call, view_left(view_of(call, OPERAND_C), call->count));
}

/* ELPA's generalised problem, where the operand D already holds L = inv(U), for a definite matrix
 * U^H U. It solves the standard problem of L^H A L, whose vectors y give x = L y. */
void hegv_inverted_drive(struct sequence *sequence, struct call *call)
{
    struct congruence c = {hermitian_of(call, OPERAND_A), {view_of(call, OPERAND_D), 'U', 'N'}};
    struct view grading = grading_probes(sequence, c.a);
    congruence_apply_checked(sequence, c);
    congruence_apply_left(sequence, c, grading);
    spectrum_compute(sequence, c.a, view_of(call, OPERAND_B), grading);
    if (call->job == 'V')
        triangle_multiply_checked(sequence, 'N', c.factor, c.a.view);
}

/* Replaces D by the inverse of its Cholesky factor, and goes on as hegv_inverted_drive. So, as in
 * ELPA, a later call that reuses the inverse gets the same bits. */
void hegv_inverting_drive(struct sequence *sequence, struct call *call)
{
    cholesky_factor(sequence, hermitian_of(call, OPERAND_D));
    triangle_invert_in_place(sequence, (struct triangle){view_of(call, OPERAND_D), 'U', 'N'});
    hegv_inverted_drive(sequence, call);
}
