/* Hermitian eigenproblems. Ranges and generalised problems become one whole standard problem.
 * Nearly all of that is the reduction to tridiagonal form, which a range needs too. Each stage
 * checks its own result. */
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

/* Returns the place of the first eigenvalue in the range, and sets the count. */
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

/* Programs count a range without vectors, and then make room for that many. So the two calls must
 * agree: they compute alike, and the first takes the second's memory, to be refused with it. */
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

/* What makes a generalised problem a standard one: A becomes inv(L) A inv(L'), or else L' A L. */
struct congruence {
    struct hermitian a;
    struct triangle factor;
    bool is_upper; /* the factor is L', not L */
    bool solves;   /* it is the first form */
};

/* LAPACK's, where D = L L'. */
static struct congruence congruence_of(const struct call *call)
{
    return (struct congruence){hermitian_of(call, OPERAND_A),
                               {view_of(call, OPERAND_D), call->uplo, 'N'},
                               call->uplo == 'U',
                               call->problem == '1'};
}

/* The letter that makes the factor L, or with `mirrored` L'. */
static char factor_trans(struct congruence c, bool transposed)
{
    return c.is_upper == transposed ? 'N' : 'C';
}

/* The left half of the congruence: b = inv(L) b, or else L' b. */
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
    /* Rounding has left it unsymmetric. Its backward error is small, and so is that of its mean
     * with its mirror image. That of one triangle alone grows with the condition of D. */
    view_copy(sequence, a, 'N', whole);
    view_add(sequence, a, 0.5, 'C', whole, 0.5);
    sequence->used_bytes = used_bytes;
}

/* Multiplies by L A L', or with `mirrored` by L' A L. */
static struct probe congruence_probe(struct sequence *sequence, struct congruence c,
                                     bool transposed, struct probe probe)
{
    probe = probe_triangle(sequence, factor_trans(c, !transposed), c.factor, probe);
    probe = probe_hermitian(sequence, c.a, probe);
    return probe_triangle(sequence, factor_trans(c, transposed), c.factor, probe);
}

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

/* The least root of a scale that L' A L has from the grading of A and D alone. */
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

/* Returns what struct spectrum calls the original grading. In L' A L, a nearly singular D makes
 * small eigenvalues too, but by cancellation, so LAPACK does not keep those. The grading is shifted
 * to leave them out. */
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

/* With L = inv(U), the vectors are L times those of L' A L. */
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

/* As in ELPA, the call that reuses the inverse gets the same bits as the one that made it. */
void hegv_inverting_drive(struct sequence *sequence, struct call *call)
{
    cholesky_factor(sequence, hermitian_of(call, OPERAND_D));
    triangle_invert_in_place(sequence, (struct triangle){view_of(call, OPERAND_D), 'U', 'N'});
    hegv_inverted_drive(sequence, call);
}
