/* Solves and eigenproblems keep LAPACK's contract. */
#include <dlfcn.h>
#include <signal.h>

#include "base/sizes.h"
#include "protocol/wire.h"
#include "tests/support/fixture.h"
#include "tests/support/solve.h"

SUITE(lapack);

void dgesv_(const int *, const int *, double *, const int *, int *, double *, const int *, int *);
void dsyevd_(const char *, const char *, const int *, double *, const int *, double *, double *,
             const int *, int *, const int *, int *);

Test(lapack, every_routine_at_random)
{
    unsigned seed = 1;
    for (int i = 0; i < 12 * lapack_routine_count(); i++) {
        int largest = i < lapack_routine_count() ? 260 : i % 3 ? 70 : 4;
        const char *routine = lapack_routine(i % lapack_routine_count());
        const char *fault = solve_run(solve_spec_random(routine, largest, &seed));
        cr_expect(!fault && strcmp(blasmux_last_route(), "gpu") == 0, "%s went %s: %s", routine,
                  blasmux_last_route(), fault ? fault : "right");
    }
}

Test(lapack, a_result_larger_than_staging)
{
    use_settings("PINNED_MEMORY=4M");
    expect_route(solve_run((struct solve_spec){"dgesv", 900, 300}), "gpu");
    expect_route(solve_run((struct solve_spec){"zposv", 600, 3, 'U'}), "gpu");
}

Test(lapack, wide_and_wheel_names)
{
    static const char *const families[][2] = {{"", "64_"}, {"scipy_", ""}, {"scipy_", "64_"}};
    cr_assert(dlopen(shell("printf %%s $HELP/libwheel.so"), RTLD_NOW));
    unsigned seed = 2;
    for (int i = 0; i < 3 * lapack_routine_count(); i++) {
        struct solve_spec spec = solve_spec_random(lapack_routine(i / 3), 40, &seed);
        spec.prefix = families[i % 3][0];
        spec.suffix = families[i % 3][1];
        expect_route(solve_run(spec), "gpu");
    }
}

/* Runs the routine on a flawed matrix, and expects `route`. It uses a new process, in which
 * LAPACK's nested calls stay on the CPU. */
static void flaw_expect(const char *routine, enum flaw flaw, const char *route)
{
    const char *output = shell("BLASMUX_MODE=auto BLASMUX_MAX_WAIT=never "
                               "BLASMUX_MIN_SIZE=100000,%s=0 calls --flaw %d %s 30",
                               routine, (int)flaw, routine);
    cr_expect(strstr(output, route), "%s went %s", routine, output);
}

Test(lapack, singular_and_indefinite_matrices_get_lapacks_own_answer)
{
    for (int i = 0; i < lapack_routine_count(); i++)
        if (solve_can_fail(lapack_routine(i)))
            flaw_expect(lapack_routine(i), FLAW_SINGULAR, "singular");
}

Test(lapack, a_subnormal_column_gets_lapacks_own_pivots)
{
    static const char *const routines[] = {"sgetrf", "dgetrf", "cgetrf",
                                           "zgetrf", "sgesv",  "zgesv"};
    for (size_t i = 0; i < sizeof routines / sizeof *routines; i++)
        flaw_expect(routines[i], FLAW_SUBNORMAL, "singular");
}

Test(lapack, nan_and_extreme_scales_get_lapacks_own_answer)
{
    for (int i = 0; i < 2 * lapack_routine_count(); i++) {
        const char *routine = lapack_routine(i / 2);
        /* LAPACK's own SVDs end the program, or never end, on a NaN. */
        bool survives_nan =
            !strstr(routine, "gesvd") && !strstr(routine, "gels") && !strstr(routine, "geev");
        if (!solve_takes_factors(routine) && (i % 2 == 0 || survives_nan))
            flaw_expect(routine, i % 2 ? FLAW_NAN : FLAW_HUGE, "not_finite");
    }
}

Test(lapack, a_nan_is_found_in_one_piece_of_many_and_does_not_linger)
{
    use_settings("PINNED_MEMORY=4M MODE=auto MIN_SIZE=100000,gesv=0");
    expect_route(solve_run((struct solve_spec){"dgesv", 900, 3, .flaw = FLAW_NAN}), "not_finite");
    cr_assert_eq(server_number("flops"), 0);
    expect_route(solve_run((struct solve_spec){"dgesv", 900, 3}), "gpu");
}

Test(lapack, inputs_read_in_place_are_screened_too)
{
    const int n = 600;
    const size_t count = (size_t)n * (size_t)(n + 1);
    double *a = blasmux_malloc(count * sizeof *a);
    int *pivots = calloc((size_t)n, sizeof *pivots);
    /* Where the huge element is: nowhere, in the last column of A, and in the right-hand side that
     * follows A. */
    const size_t places[] = {count, count - (size_t)n - 2, count - 1};
    for (int i = 0; i < LENGTH(places); i++) {
        for (size_t at = 0; at < count; at++)
            a[at] = at == places[i] ? 1e200 : at % (size_t)(n + 1) == 0;
        int info = 1;
        dgesv_(&n, &(int){1}, a, &n, pivots, a + count - n, &n, &info);
        expect_route(NULL, i ? "not_finite" : "gpu");
        cr_assert_eq(info, 0);
    }
    free(pivots);
    blasmux_free(a);
}

Test(lapack, a_workspace_query_is_lapacks)
{
    double length = 0;
    int integer_length = 0;
    int info = 1;
    dsyevd_("V", "U", &(int){100}, NULL, &(int){100}, NULL, &length, &(int){-1}, &integer_length,
            &(int){-1}, &info);
    expect_route(NULL, "trivial");
    cr_assert(info == 0 && length >= 20601 && integer_length == 503);
}

Test(lapack, invalid_arguments_reach_the_programs_xerbla)
{
    EXPECT_TEXT(shell("handled lapack"), "DGETRF 4, DPOTRF 1, DSYEVD 8, ");
    cr_assert_eq(report_number("invalid"), 3);
}

Test(lapack, too_large_for_the_device_goes_to_the_cpu)
{
    use_settings("GPU_MEMORY=1M");
    expect_route(solve_run((struct solve_spec){"dgetrf", 500, 500}), "too_large");
}

Test(lapack, one_setting_turns_it_off)
{
    use_settings("LAPACK=off");
    cr_assert_null(solve_run((struct solve_spec){"dgesv", 60, 2}));
    cr_assert_eq(blasmux_counter("disabled"), 1);
    expect_route(spec_run((struct spec){"dgemm", 9, 9, 9}), "gpu");
}

Test(lapack, eigenproblems_ignore_load_and_repeat_their_bits)
{
    use_settings("MODE=auto MIN_SIZE=syevd=50 MAX_WAIT=0");
    pid_t neighbour = spawn("BLASMUX_MODE=gpu calls --forever dgemm 700");
    const char *hashes = shell("for rank in 1 2 3; do eigen & done; wait");
    char first[32];
    snprintf(first, sizeof first, "%.*s", (int)strcspn(hashes, "\n"), hashes);
    cr_assert_eq(occurrences(hashes, first), 3, "%s", hashes);
    EXPECT_TEXT(first, "gpu");
    spawned_kill(neighbour);
}

Test(lapack, a_factorisation_does_not_hold_up_a_product)
{
    /* The factorisation hangs, and the server's timeout is too long to end it during the test. */
    use_simulator("fault=hang@2", "TIMEOUT=60s");
    pid_t server = server_start_last();
    pid_t solver = spawn("calls dgetrf 40 >/dev/null");
    EVENTUALLY(server_number("flops") > 0);
    usleep(100000);
    expect_route(spec_run((struct spec){"dgemm", 700, 700, 700}), "gpu");
    cr_assert_eq(server_number("active"), 1);
    kill(server, SIGKILL);
    spawned_must_succeed(solver);
}

Test(lapack, a_failed_step_leaves_products_on_the_gpu)
{
    use_simulator("fault=refuse@2", "STREAMS=1");
    expect_route(solve_run((struct solve_spec){"dgetrf", 40, 40}), "solver_error");
    expect_route(spec_run((struct spec){"dgemm", 50, 50, 50}), "gpu");
    expect_route(solve_run((struct solve_spec){"dgetrf", 40, 40}), "gpu");
}

Test(lapack, a_missing_solver_leaves_products_on_the_gpu)
{
    use_simulator("no_solver", "STREAMS=1");
    /* On the real GPU, a copy of the build lacks the module. */
    if (gpu_is_real())
        shell("cp -a $LIB $LIB/../bin . && rm lib/blasmux/blasmux-cusolver.so && mkdir tests && cp "
              "$HELP/calls tests");
    const char *routes = shell(
        "%scalls --count 3 dpotrf 40 && blasmux status --json && %scalls dgemm 40 && blasmux stop",
        gpu_is_real() ? "export BLASMUX_DEVICE=auto; tests/" : "", gpu_is_real() ? "tests/" : "");
    cr_assert(strstr(routes, "serving") && strstr(routes, "\ngpu\n"), "%s", routes);
    cr_assert_eq(report_number("unsupported"), 3);
    expect_route(solve_run((struct solve_spec){"dgetrf", 40, 40}), "unsupported");
    expect_route(spec_run((struct spec){"dgemm", 50, 50, 50}), "gpu");
}

Test(lapack, the_last_route_is_the_drivers_and_not_that_of_its_products)
{
    use_simulator("no_solver", "STREAMS=1");
    expect_route(solve_run((struct solve_spec){"dsyevd", 300}), "unsupported");
    cr_assert_gt(blasmux_counter("gpu_calls"), 0, "LAPACK made no product");
}

Test(lapack, eigenproblems_wait_for_their_workspace)
{
    use_simulator("", "MODE=repeatable MIN_SIZE=64 GPU_MEMORY=2M");
    cr_assert_eq(occurrences(shell("calls --threads 8 --count 3 dsyevd 200"), "gpu\n"), 8);
    EXPECT_TEXT(shell("blasmux report --json reports"),
                "\"dsyevd\", \"size\": 128, \"where\": \"gpu\", \"reason\": \"\", \"calls\": 24,");
}

/* Another program has left room for one call, but not for two. */
Test(lapack, calls_take_turns_at_the_memory_that_is_left)
{
    use_simulator("free=2M,f64=500", "STREAMS=1");
    cr_assert_eq(occurrences(shell("calls --threads 4 --count 2 dsyevd 200"), "gpu\n"), 4);
    cr_assert_eq(report_number("no_memory"), 0);
}

Test(lapack, a_workspace_beyond_the_limit_is_refused_before_any_upload)
{
    use_settings("GPU_MEMORY=1M MODE=auto MIN_SIZE=100000,syevd=0");
    expect_route(solve_run((struct solve_spec){"dsyevd", 300}), "too_large");
    cr_assert_eq(server_number("upload_bytes"), 0);
}

/* All solvers but one hold steps that are short by their estimates, but are stuck behind the long
 * step on the remaining solver. */
Test(lapack, max_wait_covers_the_solvers_queue)
{
    use_simulator("f64=30,memory=16G",
                  "TIMEOUT=never MODE=auto MIN_SIZE=100000,potrf=0 MAX_WAIT=100ms");
    pid_t server = server_start_last();
    pid_t first = spawn("BLASMUX_MODE=gpu calls dgetrf 900 >/dev/null");
    EVENTUALLY(server_number("flops") > 0);
    pid_t ahead = spawn("BLASMUX_MODE=gpu sh -c 'for i in $(seq %d); do calls --count 99 dgetrf "
                        "$((9 + i)) & done; wait' >/dev/null",
                        SOLVERS - 1);
    EVENTUALLY(server_number("most_solves_at_once") == SOLVERS);
    expect_route(solve_run((struct solve_spec){"spotrf", 60}), "busy");
    kill(server, SIGKILL);
    spawned_must_succeed(first);
    spawned_must_succeed(ahead);
}

Test(lapack, a_long_step_ahead_is_seen_before_any_upload)
{
    use_simulator("f64=10", "MODE=auto MIN_SIZE=100000,potrf=0 MAX_WAIT=1s");
    pid_t server = server_start_last();
    pid_t ahead = spawn("BLASMUX_MODE=gpu calls dgetrf 900 >/dev/null");
    EVENTUALLY(server_number("flops") > 0);
    double uploaded = server_number("upload_bytes");
    expect_route(solve_run((struct solve_spec){"dpotrf", 400}), "busy");
    cr_assert_eq(server_number("upload_bytes"), uploaded);
    kill(server, SIGKILL);
    spawned_must_succeed(ahead);
}

Test(lapack, columns_longer_than_staging)
{
    use_settings("PINNED_MEMORY=4M");
    expect_route(solve_run((struct solve_spec){"zgetrf", 200000, 5, .padding = 1}), "gpu");
    expect_route(solve_run((struct solve_spec){"sgetrf", 3, 200000}), "gpu");
    expect_route(solve_run((struct solve_spec){"dgeqrf", 200000, 30}), "gpu");
}
