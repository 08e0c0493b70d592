/* No LAPACK result is worse than LAPACK's own, and ordinary matrices stay on the device. */
#include <math.h>
#include <sys/stat.h>

#include "base/sizes.h"
#include "tests/support/fixture.h"
#include "tests/support/solve.h"

SUITE(accuracy);

typedef void *p;
void dsyev_(p, p, p, p, p, p, p, p, p);
void dsygvd_(p, p, p, p, p, p, p, p, p, p, p, p, p, p);
void dsyevx_(p, p, p, p, p, p, p, p, p, p, p, p, p, p, p, p, p, p, p, p);

/* Runs the `accuracy` program for each routine. Only that routine is offloaded, so the level-3
 * calls inside OpenBLAS's LAPACK stay on the CPU. */
static void families_run(const char *routines, const char *arguments)
{
    const char *output = shell(
        "for routine in %s; do complex=${routine/#sy/he}; BLASMUX_MODE=auto BLASMUX_MAX_WAIT=never "
        "BLASMUX_MIN_SIZE=100000,$routine=0,${complex/#or/un}=0 accuracy $routine %s >>calls || "
        "echo $routine failed; done; grep wrong calls; grep -q ': gpu' calls",
        routines, arguments);
    cr_assert_str_empty(output, "%s", output);
}

static void errors_compare(const char *routines)
{
    families_run(routines, "48 1 1");
    if (gpu_is_real())
        families_run(routines, "100 1 2");
}

Test(accuracy, hermitian_eigenproblems_of_every_family)
{
    errors_compare("syev syevd syevr syevx");
}

Test(accuracy, generalised_eigenproblems_of_every_family)
{
    errors_compare("sygv sygvd sygvx sygst");
}

Test(accuracy, svds_and_least_squares_of_every_family)
{
    errors_compare("gesvd gesdd gelss gelsd gels");
}

Test(accuracy, other_drivers_of_every_family)
{
    errors_compare(
        "getrf getrs gesv getri potrf potrs posv potri trtri trtrs geqrf orgqr ormqr geev");
}

Test(accuracy, large_ordinary_matrices_stay_on_the_device)
{
    families_run("syevd sygvd gesvd gelsd gesv posv",
                 gpu_is_real() ? "1080 1 1 routes" : "150 1 1 routes");
}

static long long file_bytes(const char *path)
{
    struct stat file;
    return stat(path, &file) == 0 ? file.st_size : 0;
}

/* Makes the call, requires a right result, and adds 1 to *caught if it fell back to the CPU.
 * Returns whether the server logged a corruption, which it does only if the call has that many
 * outputs. */
static bool corrupted_call_check(struct solve_spec spec, int output, int *caught)
{
    long long logged = file_bytes("log");
    spec.n = 18;
    spec.nrhs = spec.nrhs ? spec.nrhs : 12;
    spec.k = 5;
    spec.family = FAMILY_RANDOM;
    cr_assert(comparison_is_good(solve_compare(spec, true)), "%s is wrong after output %d",
              spec.routine, output);
    bool fell_back = strcmp(blasmux_last_route(), "inaccurate") == 0;
    cr_assert(fell_back || strcmp(blasmux_last_route(), "gpu") == 0, "%s went %s", spec.routine,
              blasmux_last_route());
    *caught += fell_back;
    return file_bytes("log") > logged;
}

/* Fault injection: the simulated GPU corrupts one element in the first output of each call's
 * kernels, then in the second, and so on. The caller's result must be right each time. */
Test(accuracy, every_check_catches_one_corrupt_element)
{
    const struct solve_spec specs[] = {{"dgetrf"},
                                       {"cgetrs", .trans = 'T'},
                                       {"sgesv"},
                                       {"zgetri"},
                                       {"dpotrf"},
                                       {"spotrs", .uplo = 'U'},
                                       {"cposv"},
                                       {"zpotri"},
                                       {"dtrtri"},
                                       {"ctrtrs", .trans = 'C'},
                                       {"sgeqrf", .nrhs = 25},
                                       {"dorgqr"},
                                       {"zunmqr", .side = 'R'},
                                       {"dgels"},
                                       {"dsyevd"},
                                       {"zheevr", .job = 'N'},
                                       {"dsygvd"},
                                       {"zhegvx", .problem = 3},
                                       {"ssygst"},
                                       {"zhegst", .problem = 2},
                                       {"dgesvd", .job = 'S'},
                                       {"cgesdd", .nrhs = 25, .job = 'S'},
                                       {"dgelss"},
                                       {"dgeev"},
                                       {"cgeev"}};
    int caught[LENGTH(specs)] = {0};
    bool has_no_more_outputs[LENGTH(specs)] = {false};
    for (int output = 1, left = LENGTH(specs); left; output++) {
        char fault[32];
        snprintf(fault, sizeof fault, "fault=corrupt@%d", output);
        use_simulator(fault, "LOG=info,log");
        shell("blasmux stop");
        expect_route(spec_run((struct spec){"dgemm", 2, 2, 2}), "gpu");
        for (int i = 0; i < LENGTH(specs); i++) {
            if (!has_no_more_outputs[i] && !corrupted_call_check(specs[i], output, &caught[i])) {
                has_no_more_outputs[i] = true;
                left--;
                cr_expect_gt(caught[i], 0, "%s never fell back", specs[i].routine);
            }
        }
    }
}

/* The check is so slow that the corrupt factors, which are the second kernel output, are downloaded
 * long before it ends. */
Test(accuracy, a_result_that_is_downloaded_during_its_check_waits_for_the_verdict)
{
    use_simulator("fault=corrupt@2,f64=20", "STREAMS=1");
    expect_route(solve_run((struct solve_spec){"dgetrf", 200, 200}), "inaccurate");
    cr_assert_geq(server_number("download_bytes"), 200 * 200 * 8);
}

/* The first kernel output is the vectors of an eigenproblem, and the values of an SVD. dsyevd has
 * no fallback on the device. */
Test(accuracy, a_second_way_on_the_device_comes_before_the_cpu)
{
    use_simulator("fault=corrupt@1", "LOG=info,log");
    const char *const routines[] = {"ssyevd", "cheevx", "dgesvd", "cgesdd"};
    for (int i = 0; i < LENGTH(routines); i++)
        expect_route(solve_run((struct solve_spec){routines[i], 30}), "gpu");
    cr_assert_eq(occurrences(shell("cat log"), "corrupts"), LENGTH(routines));
    expect_route(solve_run((struct solve_spec){"dsyevd", 30}), "inaccurate");
    cr_assert_eq(blasmux_counter("inaccurate"), 1);
}

Test(accuracy, a_call_needs_no_room_for_its_try_in_double)
{
    use_simulator("fault=corrupt@1", "GPU_MEMORY=3M MODE=auto MIN_SIZE=100000,syevd=0");
    expect_route(solve_run((struct solve_spec){"ssyevd", 150}), "gpu");
    expect_route(solve_run((struct solve_spec){"ssyevd", 340}), "inaccurate");
}

/* The matrix has a norm of 1e16, and its lowest eigenvalues are -1/2 and -1/8. */
Test(accuracy, hydrogen_on_a_logarithmic_grid_keeps_its_levels)
{
    enum { N = 300 };
    static double a[N * N], values[N], work[64 * N];
    use_settings("MODE=auto MIN_SIZE=100000,syev=0");
    double step = log(60 / 1e-7) / (N - 1);
    for (int i = 0; i < N; i++) {
        double r = 1e-7 * exp(i * step);
        a[i + i * N] = (1 / (step * step) + 0.125) / (r * r) - 1 / r;
        if (i)
            a[i - 1 + i * N] = -0.5 / (step * step * r * r * exp(-step));
    }
    int n = N, info = 1;
    dsyev_("V", "U", &n, a, &n, values, work, &(int){64 * N}, &info);
    expect_route(NULL, "inaccurate");
    cr_assert(info == 0 && fabs(values[0] + 0.5) < 1e-3 && fabs(values[1] + 0.125) < 1e-3);
}

/* The two families' eigenvalues span 1e7 and 1e8. Divide and conquer alone loses digits of the
 * small ones, which the Rayleigh quotients must restore. */
Test(accuracy, moderately_graded_eigenvalues_are_corrected_on_the_device)
{
    for (unsigned seed = 0; seed < 16; seed++) {
        struct solve_spec spec = {"dsyev",
                                  64,
                                  .uplo = "LU"[seed / 2 % 2],
                                  .job = 'N',
                                  .seed = seed,
                                  .family =
                                      seed % 2 ? FAMILY_GRADED_BOTH : FAMILY_GRADED_TRIDIAGONAL,
                                  .severity = seed % 2 ? 0.44 : 0.39};
        struct comparison comparison = solve_compare(spec, true);
        cr_assert(comparison_is_good(comparison) && comparison.ours.values < 100, "seed %u: %g eps",
                  seed, comparison.ours.values);
        expect_route(NULL, "gpu");
    }
}

/* With these seeds the pencil's two matrices are graded in different orders, which the reduced
 * matrix does not show. */
Test(accuracy, a_graded_pair_keeps_its_small_eigenvalues)
{
    use_settings("MODE=auto MAX_WAIT=never MIN_SIZE=100000,sygv=0");
    const unsigned seeds[] = {21, 139, 302};
    for (int i = 0; i < LENGTH(seeds); i++) {
        struct solve_spec spec = {
            "dsygv",        32, .job = 'N', .seed = seeds[i], .family = FAMILY_GRADED_BOTH,
            .severity = 0.9};
        cr_expect(comparison_is_good(solve_compare(spec, true)), "seed %u", seeds[i]);
    }
    cr_assert_eq(blasmux_counter("gpu_calls") + blasmux_counter("inaccurate"), LENGTH(seeds));
}

Test(accuracy, a_nearly_singular_overlap_stays_on_the_device_in_every_problem)
{
    for (int problem = 1; problem <= 3; problem++) {
        struct solve_spec spec = {"dsygvd", 64, .problem = problem,
                                  .family = FAMILY_NEARLY_SINGULAR, .severity = 0.5};
        cr_assert(comparison_is_good(solve_compare(spec, true)), "problem %d", problem);
        expect_route(NULL, "gpu");
    }
}

/* A harmonic oscillator, whose levels are k + 1/2, in Gaussians whose overlap has condition 1e12.
 */
Test(accuracy, a_nearly_singular_overlap_keeps_the_lowest_levels)
{
    enum { N = 200 };
    static double h[N * N], s[N * N], values[N], work[3 * N * N];
    static int integers[6 * N];
    const double step = 24.0 / N;
    const double exponent = M_PI * M_PI / (2 * log(2e12) * step * step);
    for (int upper = 0; upper < 2; upper++) {
        for (int col = 0; col < N; col++) {
            for (int row = 0; row < N; row++) {
                double apart = exponent * pow((row - col) * step, 2);
                double middle = (row + col - N) * step / 2;
                s[row + col * N] = apart > 140 ? 0 : exp(-apart / 2);
                h[row + col * N] = s[row + col * N] *
                                   (exponent * (1 - apart) + middle * middle + 0.25 / exponent) / 2;
            }
        }
        int n = N, info = 1;
        dsygvd_(&(int){1}, "V", upper ? "U" : "L", &n, h, &n, s, &n, values, work,
                &(int){LENGTH(work)}, integers, &(int){LENGTH(integers)}, &info);
        expect_route(NULL, "gpu");
        for (int k = 0; k < 10; k++)
            cr_assert_float_eq(values[k], k + 0.5, 1e-11, "level %d is off by %g", k,
                               values[k] - k - 0.5);
    }
}

/* The Gram matrix has rank N / 2, so half of its eigenvalues are rounding errors of either sign,
 * and the range (-1, 0] cuts through them. */
Test(accuracy, a_range_has_one_count_with_and_without_vectors)
{
    enum { N = 120 };
    static double gram[N * N], a[N * N], z[N * N], values[2][N], work[64 * N];
    static int integers[5 * N], failures[N];
    unsigned seed = 1;
    for (int trial = 0; trial < 8; trial++) {
        memset(gram, 0, sizeof gram);
        for (int rank = 0; rank < N / 2; rank++) {
            for (int i = 0; i < N; i++)
                z[i] = random_below(&seed, 1000) / 999.0 - 0.5;
            for (int i = 0; i < N * N; i++)
                gram[i] += z[i % N] * z[i / N];
        }
        int counts[2] = {0};
        for (int job = 0; job < 2; job++) {
            int n = N, none = 0, info = 1;
            memcpy(a, gram, sizeof a);
            dsyevx_(job ? "V" : "N", "V", "L", &n, a, &n, &(double){-1}, &(double){0}, &none, &none,
                    &(double){0}, &counts[job], values[job], z, &n, work, &(int){64 * N}, integers,
                    failures, &info);
            expect_route(NULL, "gpu");
            cr_assert(info == 0 && counts[job] > 0);
        }
        cr_assert_eq(counts[0], counts[1]);
        cr_assert_arr_eq(values[0], values[1], (size_t)counts[0] * sizeof(double));
    }
}
