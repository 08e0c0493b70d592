/* An offloaded call must respect the program's rounding mode, and raise the floating-point
 * exceptions that single-threaded OpenBLAS raises. */
#include <dlfcn.h>
#include <fenv.h>
#include <math.h>
#include <setjmp.h>
#include <signal.h>

#include "tests/support/fixture.h"

SUITE(float_environment);

enum { ORDER = 1100, DEPTH = 8, WATCHED = FE_OVERFLOW | FE_INVALID | FE_DIVBYZERO };

typedef const void *in;
typedef void routine(in, in, in, in, in, in, in, in, in, in, in, in, in);
routine dgemm_, dtrsm_, dgesv_;

static const int order = ORDER, depth = DEPTH;
static const double one = 1;
static double a[ORDER * DEPTH], b[DEPTH * ORDER], c[ORDER * ORDER], expected[ORDER * ORDER];
static double beta;

static void operands_fill(void)
{
    for (int i = 0; i < ORDER * DEPTH; i++)
        a[i] = b[i] = 1;
    for (int i = 0; i < ORDER * ORDER; i++)
        expected[i] = c[i] = 2;
}

static void product_make(routine *dgemm, double *result)
{
    dgemm("N", "N", &order, &order, &depth, &one, a, &order, b, &depth, &beta, result, &order);
}

/* The last DEPTH columns of `result` are solved, row by row, with a triangle in `a`. */
static void solve_make(routine *dtrsm, double *result)
{
    dtrsm("R", "U", "N", "U", &(int){ORDER * ORDER / DEPTH}, &depth, &one, a, &depth, result,
          &(int){ORDER * ORDER / DEPTH}, &one, &one);
}

/* Makes the call through OpenBLAS and through blasmux, and asserts the same result, the same
 * exceptions and the given route. Returns the exceptions. */
static int call_compare(void (*make)(routine *, double *), routine *ours, const char *name,
                        const char *route)
{
    routine *reference = (routine *)reference_find(name);
    feclearexcept(FE_ALL_EXCEPT);
    make(reference, expected);
    int wanted = fetestexcept(WATCHED);
    feclearexcept(FE_ALL_EXCEPT);
    make(ours, c);
    int raised = fetestexcept(WATCHED);
    cr_assert_eq(raised, wanted, "exceptions %#x, not %#x", raised, wanted);
    int wrong = 0;
    for (int i = 0; i < ORDER * ORDER; i++)
        wrong += c[i] != expected[i] && !(isnan(c[i]) && isnan(expected[i]));
    cr_assert_eq(wrong, 0, "%d elements differ", wrong);
    expect_route(NULL, route);
    return raised;
}

Test(float_environment, directed_rounding_stays_on_the_cpu)
{
    const int modes[] = {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO, FE_TONEAREST};
    for (int i = 0; i < 4; i++) {
        operands_fill();
        a[0] = i < 3 ? 0x1p-60 : 0;
        fesetround(modes[i]);
        call_compare(product_make, dgemm_, "dgemm_", i < 3 ? "rounding" : "gpu");
        cr_assert(fegetround() == modes[i] && (c[0] > DEPTH - 1) == (i == 0));
    }
}

Test(float_environment, exceptions_of_a_product)
{
    static const struct {
        double a, b;
        int exceptions;
        const char *route;
    } cases[] = {{1e300, 1e300, FE_OVERFLOW, "not_finite"},
                 {INFINITY, 0, FE_INVALID, "not_finite"},
                 {NAN, 1, 0, "gpu"}};
    use_settings("THREADS=3");
    for (int turn = 0; turn < 3 * 4; turn++) {
        operands_fill();
        beta = turn % 2;
        a[turn & 2 ? ORDER - 1 : 0] = cases[turn / 4].a;
        b[turn & 2 ? DEPTH * (ORDER - 7) : 0] = cases[turn / 4].b;
        int raised = call_compare(product_make, dgemm_, "dgemm_", cases[turn / 4].route);
        cr_assert_eq(raised & cases[turn / 4].exceptions, cases[turn / 4].exceptions);
    }
    cr_assert_gt(blasmux_counter("gpu_calls"), 4, "no call that failed had committed a block");
}

Test(float_environment, an_overflow_in_beta_times_c)
{
    use_settings("THREADS=3");
    beta = 1e300;
    for (int at = 0; at < ORDER * ORDER; at += ORDER * ORDER / 5) {
        operands_fill();
        c[at] = expected[at] = 1e300;
        cr_assert_eq(call_compare(product_make, dgemm_, "dgemm_", "gpu"), FE_OVERFLOW);
    }
}

Test(float_environment, a_solve_from_the_right_is_taken_over_in_whole_rows)
{
    operands_fill();
    a[DEPTH * (DEPTH - 1) + DEPTH - 2] = 1e300;
    int last_but_one = ORDER * ORDER / DEPTH * (DEPTH - 1) - 1;
    c[last_but_one] = expected[last_but_one] = 0x1p900;
    cr_assert(call_compare(solve_make, dtrsm_, "dtrsm_", "not_finite") & FE_OVERFLOW);
}

Test(float_environment, a_lapack_result_that_overflows_is_left_to_lapack)
{
    enum { SMALL = 4 };
    double matrix[SMALL * SMALL] = {1, [5] = 1, [10] = 1, [15] = 1e-250};
    double right[SMALL] = {1, 2, 3, 1e100};
    int pivots[SMALL] = {0};
    int info = -1;
    const int n = SMALL;
    feclearexcept(FE_ALL_EXCEPT);
    dgesv_(&n, &(int){1}, matrix, &n, pivots, right, &n, &info, &n, &n, &n, &n, &n);
    cr_assert(fetestexcept(FE_OVERFLOW) && info == 0 && isinf(right[3]) && matrix[15] == 1e-250);
    expect_route(NULL, "not_finite");
}

static sigjmp_buf trapped;

static void trap_leave(int signal_number)
{
    siglongjmp(trapped, signal_number);
}

Test(float_environment, a_trap_fires_in_the_caller)
{
    operands_fill();
    a[ORDER - 1] = b[DEPTH * (ORDER - 1)] = 1e300;
    sigaction(SIGFPE, &(struct sigaction){.sa_handler = trap_leave}, NULL);
    if (sigsetjmp(trapped, true) == 0) {
        if (feenableexcept(FE_OVERFLOW) == -1)
            cr_skip_test("this processor has no traps");
        product_make(dgemm_, c);
        cr_assert_fail("no trap fired");
    }
    fedisableexcept(FE_OVERFLOW);
    expect_route(NULL, "not_finite");
    expect_route(spec_run((struct spec){"dgemm", 300, 280, 260}), "gpu");
}

/* Compilers differ on a real beta times a complex number. So the reference for herk and her2k is
 * OpenBLAS, and netlib's BLAS for the others. */
Test(float_environment, a_nan_in_one_part_of_c_goes_where_blas_takes_it)
{
    static const struct {
        struct spec spec;
        bool crosses;
    } cases[] = {{{"zgemm", 40, 40, 40, 2}, true},
                 {{"cgemm", 40, 40, 40, -1}, true},
                 {{"zhemm", 40, 40, 40, 0.5}, true},
                 {{"csyrk", 40, 40, 40, 2, .uplo = 'U'}, true},
                 {{"zgemm", 40, 40, 40, 1}, false},
                 {{"zherk", 40, 40, 40, 2, .uplo = 'U'}, false},
                 {{"cher2k", 40, 40, 40, 2, .uplo = 'U'}, false}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const char *reference =
            strstr(cases[i].spec.routine, "her") ? "libopenblas.so.0" : netlib_blas();
        struct problem problem;
        problem_make(&problem, cases[i].spec);
        struct array *result = &problem.operands[2];
        array_set(result, result->before, 3, 7, __builtin_complex((double)NAN, 1.0));
        for (int ours = 0; ours <= 1; ours++) {
            problem_call_through(&problem, ours ? RTLD_DEFAULT : dlopen(reference, RTLD_NOW));
            double complex element = array_get(result, result->data, 3, 7);
            cr_expect(isnan(creal(element)) && !!isnan(cimag(element)) == cases[i].crosses,
                      "case %zu, %s", i, ours ? "ours" : reference);
        }
        expect_route(NULL, "gpu");
        problem_free(&problem);
    }
}
