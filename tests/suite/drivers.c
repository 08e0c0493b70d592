/* LAPACK's drivers on hard matrices, with every letter, and at the edges of their contracts. */
#include <math.h>
#include <signal.h>

#include "base/sizes.h"
#include "tests/support/fixture.h"
#include "tests/support/solve.h"

SUITE(drivers);

typedef void *p;
void dgesdd_(p, p, p, p, p, p, p, p, p, p, p, p, p, p);
void dgeev_(p, p, p, p, p, p, p, p, p, p, p, p, p, p);
void dgelsd_(p, p, p, p, p, p, p, p, p, p, p, p, p, p);
void dgelss_(p, p, p, p, p, p, p, p, p, p, p, p, p);
void dsyevx_(p, p, p, p, p, p, p, p, p, p, p, p, p, p, p, p, p, p, p, p);

static void gpu_expect(struct solve_spec spec)
{
    const char *fault = solve_run(spec);
    cr_expect(!fault && strcmp(blasmux_last_route(), "gpu") == 0, "%s went %s: %s", spec.routine,
              blasmux_last_route(), fault ? fault : "right");
}

Test(drivers, degenerate_graded_and_deficient_spectra)
{
    static const char *const routines[] = {"dsyev",  "zheevr", "ssyevx", "dsygvd", "chegvx",
                                           "dgesdd", "sgesvd", "zgesdd", "dgelsd", "cgelss"};
    for (int i = 0; i < LENGTH(routines); i++)
        for (enum spectrum spectrum = SPECTRUM_DEGENERATE; spectrum < SPECTRUM_COUNT; spectrum++)
            gpu_expect((struct solve_spec){routines[i], gpu_is_real() ? 700 : 200,
                                           gpu_is_real() ? 700 - 50 * i : 200 - 15 * i, .k = 3,
                                           .seed = (unsigned)i * 3, .spectrum = spectrum});
    gpu_expect((struct solve_spec){"dgesdd", 500, 500, .spectrum = SPECTRUM_DEFICIENT});
    gpu_expect((struct solve_spec){"dgesdd", 500, 500, .job = 'N', .spectrum = SPECTRUM_DEFICIENT});
}

Test(drivers, every_job_letter_tall_wide_and_square)
{
    static const int shapes[][2] = {{37, 12}, {12, 37}, {20, 20}};
    for (int i = 0; i < 2 * 3 * 16; i++) {
        struct solve_spec spec = {
            i % 2 ? "dgesvd" : "cgesvd", shapes[i / 2 % 3][0], shapes[i / 2 % 3][1],
            .job = "NSAO"[i / 6 % 4],    .padding = 1,         .job_right = "NSAO"[i / 24]};
        if (spec.job != 'O' || spec.job_right != 'O')
            gpu_expect(spec);
        spec.routine = i % 2 ? "sgesdd" : "zgesdd";
        if (i < 24)
            gpu_expect(spec);
    }
}

Test(drivers, every_range_in_every_problem)
{
    for (int i = 0; i < 2 * 2 * 2 * 4 * 3; i++)
        gpu_expect((struct solve_spec){i % 2 ? "dsygvx" : "zhegvx", 25, 9, "UL"[i / 2 % 2],
                                       .job = "NV"[i / 4 % 2], .k = 4, .range = "AIVE"[i / 8 % 4],
                                       .problem = 1 + i / 32});
}

Test(drivers, a_very_tall_matrix)
{
    static const char *const routines[] = {"dgesdd", "dgelsd", "dgels", "dorgqr"};
    for (int i = 0; i < LENGTH(routines); i++)
        gpu_expect((struct solve_spec){routines[i], 200000, gpu_is_real() ? 100 : 12, .job = 'S',
                                       .k = i == 3 ? 100 : 2});
}

/* A zero matrix counts as one of extreme scale, which the GPU is never run on. */
Test(drivers, a_zero_matrix_is_lapacks)
{
    double a[6] = {0};
    double values[2] = {1, 1};
    double work[200];
    int integers[16];
    int info = 1;
    int one = 1, two = 2, three = 3;
    dgesdd_("N", &three, &two, a, &three, values, NULL, &one, NULL, &one, work, &(int){200},
            integers, &info);
    expect_route(NULL, "not_finite");
    cr_assert(info == 0 && values[0] == 0 && values[1] == 0);
}

/* The rank that gelsd or gelss finds for a matrix with the singular values 1, 1e-3 and 1e-20. */
static int rank_at(double rcond, bool uses_gelsd)
{
    double a[9] = {1, 0, 0, 0, 1e-3, 0, 0, 0, 1e-20};
    double b[3] = {1, 1, 1};
    double values[3];
    static double work[4000];
    static int integers[400];
    int rank = -1, info = 1;
    int one = 1, three = 3, length = 4000;
    if (uses_gelsd)
        dgelsd_(&three, &three, &one, a, &three, b, &three, values, &rcond, &rank, work, &length,
                integers, &info);
    else
        dgelss_(&three, &three, &one, a, &three, b, &three, values, &rcond, &rank, work, &length,
                &info);
    cr_assert_eq(info, 0);
    return rank;
}

Test(drivers, rcond_means_what_it_does_to_each_routine)
{
    const double rconds[] = {-1, 0, 1e-30, 1e-2, 2};
    for (int i = 0; i < 2 * LENGTH(rconds); i++) {
        blasmux_set_mode(BLASMUX_MODE_CPU);
        int theirs = rank_at(rconds[i / 2], i % 2);
        blasmux_set_mode(BLASMUX_MODE_GPU);
        cr_expect_eq(rank_at(rconds[i / 2], i % 2), theirs, "rcond %g, routine %d", rconds[i / 2],
                     i % 2);
        expect_route(NULL, "gpu");
    }
}

Test(drivers, left_eigenvectors_stay_on_the_cpu)
{
    double a[4] = {2, 0, 1, 3};
    double re[2], im[2], left[4], work[100];
    int info = 1;
    int two = 2;
    dgeev_("V", "N", &two, a, &two, re, im, left, &two, NULL, &(int){1}, work, &(int){100}, &info);
    expect_route(NULL, "unsupported");
    cr_assert(info == 0 && re[0] == 2 && left[0] == -left[1]);
}

Test(drivers, an_input_that_holds_no_result_is_not_written)
{
    double a[4] = {2, 1, 1, 2};
    double re[2], im[2], work[100];
    int info = 1;
    int one = 1, two = 2;
    dgeev_("N", "N", &two, a, &two, re, im, NULL, &one, NULL, &one, work, &(int){100}, &info);
    expect_route(NULL, "gpu");
    cr_assert(info == 0 && a[0] == 2 && a[1] == 1 && a[2] == 1 && a[3] == 2);
    cr_assert_float_eq(re[0] * re[1], 3, 1e-14);
}

/* D A inv(D) has A's eigenvalues, here 1 to N, and only a solver that balances it finds them. */
Test(drivers, a_badly_scaled_matrix_is_balanced)
{
    enum { N = 60 };
    static double a[N * N];
    static double work[100 * N];
    double re[N], im[N];
    double scales[N] = {1};
    for (int i = 1; i < N; i++)
        scales[i] = i % 15 ? scales[i - 1] * 10 : 1;
    /* A = H diag(1..N) H, where H is the Householder reflection along the vector of ones. */
    for (int j = 0; j < N; j++)
        for (int i = 0; i < N; i++)
            a[i + j * N] = ((i == j) * (i + 1) - 2.0 * (i + j + 2) / N + 2.0 * (N + 1) / N) *
                           scales[i] / scales[j];
    int info = 1;
    int n = N, one = 1;
    dgeev_("N", "N", &n, a, &n, re, im, NULL, &one, NULL, &one, work, &(int){100 * N}, &info);
    expect_route(NULL, "gpu");
    bool found[N + 1] = {false};
    for (int i = 0; i < N; i++) {
        int nearest = (int)clamp64((int64_t)(re[i] + 0.5), 1, N);
        cr_assert_float_eq(re[i], nearest, 1e-10, "%.17g", re[i]);
        cr_assert(im[i] == 0 && !found[nearest]);
        found[nearest] = true;
    }
}

Test(drivers, eigenproblems_and_svds_ignore_the_load)
{
    static const char *const routines[] = {"dsyev",  "dsyevr", "zheevx", "dsygv",
                                           "dsygvd", "dsygvx", "dgesvd", "dgesdd",
                                           "dgelss", "dgelsd", "dgeev"};
    use_simulator("f64=10", "MODE=auto MIN_SIZE=0 MAX_WAIT=0");
    pid_t server = server_start_last();
    pid_t ahead = spawn("BLASMUX_MODE=gpu calls dgetrf 900 >/dev/null");
    EVENTUALLY(server_number("flops") > 0);
    EXPECT_TEXT(shell("blasmux explain --json dgetri 500"), "\"reason\": \"busy\"");
    for (int i = 0; i < LENGTH(routines); i++)
        EXPECT_TEXT(shell("blasmux explain --json %s 500", routines[i]), "\"route\": \"gpu\"");
    kill(server, SIGKILL);
    spawned_must_succeed(ahead);
}

/* Z has only the three columns that are found, and A follows it directly in memory. */
Test(drivers, few_vectors_between_two_bounds_do_not_overlap_what_follows_them)
{
    enum { N = 30, FOUND = 3 };
    static double arena[N * (FOUND + N)], values[N], work[64 * N];
    static int integers[5 * N], failures[N];
    double *a = arena + (size_t)N * FOUND;
    for (int i = 0; i < N; i++)
        a[(size_t)i * (N + 1)] = i + 1;
    int n = N;
    int found = 0;
    int info = 1;
    dsyevx_("V", "V", "L", &n, a, &n, &(double){0.5}, &(double){3.5}, &n, &n, &(double){0}, &found,
            values, arena, &n, work, &(int){LENGTH(work)}, integers, failures, &info);
    expect_route(NULL, "gpu");
    cr_assert(info == 0 && found == FOUND && fabs(arena[2 * N + 2]) > 0.999);
}

Test(drivers, each_is_known_by_its_own_name)
{
    use_settings("MODE=auto MIN_SIZE=100000,syevr=0,dgesdd=0");
    shell("for routine in dsyevr dsyevx dgesdd sgesdd dgesvd; do calls $routine 9; done");
    const char *report = shell("blasmux report --json reports | grep '\"where\": \"gpu\"'");
    cr_assert(occurrences(report, "\n") == 2 && strstr(report, "\"dsyevr\"") &&
                  strstr(report, "\"dgesdd\""),
              "%s", report);
    shell("for routine in dgels zungqr cunmqr dtrtrs ssygst; do blasmux explain $routine 300 || "
          "exit; done");
}

Test(drivers, a_long_solve_is_no_hang)
{
    use_simulator("f64=100", "TIMEOUT=300ms");
    gpu_expect((struct solve_spec){"dsygvd", 250});
}

/* The short calls begin and end while the one step of the SVD is on the device. */
Test(drivers, a_long_solve_does_not_hold_up_short_calls)
{
    if (gpu_is_real())
        use_settings("TIMEOUT=500ms");
    else
        use_simulator("f64=300", "TIMEOUT=500ms");
    expect_route(spec_run((struct spec){"sgemm", 300, 300, 300}), "gpu");
    expect_route(solve_run((struct solve_spec){"ssyevd", 100}), "gpu");
    double flops = server_number("flops");
    pid_t solver = spawn("long_svd %d >route", gpu_is_real() ? 5000 : 400);
    EVENTUALLY(server_number("flops") > flops);
    for (int i = 0; i < 5; i++) {
        expect_route(spec_run((struct spec){"sgemm", 300, 300, 300}), "gpu");
        expect_route(solve_run((struct solve_spec){"ssyevd", 100}), "gpu");
    }
    cr_assert_eq(server_number("active"), 1);
    spawned_must_succeed(solver);
    cr_assert_str_eq(shell("cat route"), "gpu\n");
}
