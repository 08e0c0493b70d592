/* Several LAPACK calls at once, and equal ones that share a solve. */
#include <signal.h>
#include <sys/wait.h>

#include "base/sizes.h"
#include "protocol/wire.h"
#include "tests/support/fixture.h"
#include "tests/support/solve.h"

SUITE(solvers);

void dpotrf_(const char *, const int *, double *, const int *, int *);

enum { MOST_CALLERS = 12 };

struct caller {
    struct solve_spec spec;
    double *matrix; /* if given, dpotrf runs on a copy of it, in place of `spec` */
    unsigned long digest;
    char route[32], fault[200];
};

static void *call_make(void *argument)
{
    struct caller *caller = argument;
    const int n = caller->spec.n;
    const char *fault = NULL;
    if (caller->matrix) {
        size_t bytes = (size_t)n * (size_t)n * sizeof(double);
        double *factor = memcpy(malloc(bytes), caller->matrix, bytes);
        int info = 0;
        pthread_barrier_wait(caller->spec.start);
        dpotrf_("L", &n, factor, &n, &info);
        fault = info ? "an info" : NULL;
        caller->digest = digest_add(0, factor, bytes);
        free(factor);
    } else {
        fault = solve_run(caller->spec);
        caller->digest = solve_digest();
    }
    snprintf(caller->fault, sizeof caller->fault, "%s", fault ? fault : "");
    snprintf(caller->route, sizeof caller->route, "%s", blasmux_last_route());
    return NULL;
}

static void calls_make(struct caller *callers, int count)
{
    pthread_barrier_t start;
    pthread_t threads[MOST_CALLERS];
    pthread_barrier_init(&start, NULL, (unsigned)count);
    for (int i = 0; i < count; i++) {
        callers[i].spec.start = &start;
        cr_assert_eq(pthread_create(&threads[i], NULL, call_make, &callers[i]), 0);
    }
    for (int i = 0; i < count; i++) {
        pthread_join(threads[i], NULL);
        cr_assert_str_empty(callers[i].fault, "%s", callers[i].fault);
        callers[i].spec.start = NULL;
    }
    pthread_barrier_destroy(&start);
}

static void calls_make_alone(struct caller *callers, int count, const char *route)
{
    for (int i = 0; i < count; i++) {
        calls_make(&callers[i], 1);
        cr_assert_str_eq(callers[i].route, route, "%s", callers[i].spec.routine);
    }
}

/* Makes the calls again, all at once. Each must have the route and the bits that it had alone.
 * Returns how many copied another call's outputs. */
static int calls_repeat(const struct caller *alone, int count)
{
    struct caller together[MOST_CALLERS];
    memcpy(together, alone, (size_t)count * sizeof *alone);
    double shared = server_number("shared_solves");
    calls_make(together, count);
    for (int i = 0; i < count; i++) {
        cr_assert_str_eq(together[i].route, alone[i].route, "%s", alone[i].spec.routine);
        cr_assert_eq(together[i].digest, alone[i].digest, "%s has other bits",
                     alone[i].spec.routine);
    }
    return (int)(server_number("shared_solves") - shared);
}

/* `properties` slow the simulated GPU down, so that the calls overlap in time. */
static void device_choose(const char *properties)
{
    if (gpu_is_real())
        use_settings("STREAMS=8");
    else
        use_simulator(properties, "STREAMS=1");
}

static struct solve_spec spec_for(int routine, int largest, unsigned *seed)
{
    struct solve_spec spec = solve_spec_random(lapack_routine(routine), largest, seed);
    spec.unguarded = true;
    return spec;
}

Test(solvers, a_results_bits_do_not_depend_on_its_neighbours)
{
    device_choose("f32=500,f64=500,memory=16G");
    unsigned seed = 1;
    for (int first = 0; first < lapack_routine_count(); first += MOST_CALLERS) {
        struct caller callers[MOST_CALLERS] = {0};
        int count = (int)min64(MOST_CALLERS, lapack_routine_count() - first);
        for (int i = 0; i < count; i++)
            callers[i].spec = spec_for(first + i, gpu_is_real() ? 400 : 40, &seed);
        calls_make_alone(callers, count, "gpu");
        cr_assert_eq(calls_repeat(callers, count), 0);
    }
    cr_assert_geq(server_number("most_solves_at_once"), 4);
}

Test(solvers, equal_calls_of_every_routine_share_a_solve)
{
    device_choose("f32=200,f64=200");
    unsigned seed = 2;
    /* Each routine in one of its four types. */
    for (int routine = 0; routine < lapack_routine_count(); routine += 4) {
        struct caller callers[3] = {
            {spec_for(routine + (int)random_below(&seed, 4), gpu_is_real() ? 150 : 40, &seed)}};
        calls_make_alone(callers, 1, "gpu");
        callers[1] = callers[2] = callers[0];
        EVENTUALLY(calls_repeat(callers, 3) > 0);
    }
}

Test(solvers, more_equal_calls_than_solvers_pay_for_one)
{
    device_choose("f64=100,memory=16G");
    struct caller callers[MOST_CALLERS] = {{{"dsyevd", gpu_is_real() ? 700 : 70}}};
    calls_make_alone(callers, 1, "gpu");
    double one = server_number("flops");
    for (int i = 1; i < MOST_CALLERS; i++)
        callers[i] = callers[0];
    double before = 0;
    EVENTUALLY(
        (before = server_number("flops"), calls_repeat(callers, MOST_CALLERS) == MOST_CALLERS - 1));
    cr_assert_float_eq(server_number("flops") - before, one, 1e-4 * one);

    /* A later call shares nothing: results are not cached. */
    cr_assert_eq(calls_repeat(callers, 1), 0);
    EVENTUALLY(server_number("device_bytes") == 0);
}

Test(solvers, equal_calls_share_a_failure_too)
{
    device_choose("f64=20");
    struct caller callers[2] = {{{"dgetrf", gpu_is_real() ? 300 : 80, .flaw = FLAW_SINGULAR}}};
    calls_make_alone(callers, 1, "singular");
    callers[1] = callers[0];
    EVENTUALLY(calls_repeat(callers, 2) == 1);
}

/* The matrix is large enough to be compared in two pieces, and the fingerprint samples none of the
 * changed elements. The first change is in the upper triangle, which dpotrf does not read. */
Test(solvers, one_bit_makes_inputs_unequal_unless_it_is_not_read)
{
    enum { ORDER = 400, LAST = ORDER - 1 };
    static double matrices[2][ORDER][ORDER];
    static const struct {
        int row, col;
        double value;
    } changes[] = {{1, 2, 7}, {LAST, LAST - 1, 0x1p-1000}, {LAST, 0, -0.0}};
    device_choose("f64=300");
    for (int i = 0; i < ORDER; i++)
        matrices[0][i][i] = 1 + i;
    struct caller callers[2] = {{{"dpotrf", ORDER}, *matrices[0]},
                                {{"dpotrf", ORDER}, *matrices[1]}};
    for (int i = 0; i < LENGTH(changes); i++) {
        memcpy(matrices[1], matrices[0], sizeof matrices[0]);
        matrices[1][changes[i].col][changes[i].row] = changes[i].value;
        calls_make_alone(callers, 2, "gpu");
        if (changes[i].row < changes[i].col)
            EVENTUALLY(calls_repeat(callers, 2) == 1);
        else
            for (int round = 0; round < (gpu_is_real() ? 20 : 2); round++)
                cr_assert_eq(calls_repeat(callers, 2), 0);
    }
}

Test(solvers, a_shared_solve_outlasts_the_process_that_began_it)
{
    use_simulator("f64=20", "STREAMS=1");
    expect_route(spec_run((struct spec){"sgemm", 9, 9, 9}), "gpu");
    pid_t first = spawn("eigen 150");
    EVENTUALLY(server_number("most_solves_at_once") == 1);
    pid_t second = spawn("eigen 150 >second");
    EVENTUALLY(server_number("most_solves_at_once") == 2);
    spawned_kill(first);
    spawned_must_succeed(second);
    cr_assert_eq(server_number("shared_solves"), 1);
    shell("blasmux stop; BLASMUX_SIM=machine=m%d eigen 150 | cmp - second && grep gpu second",
          getpid());
}

/* Starts solvers + 1 long solves, two of which must wait since one solver is reserved for short
 * calls. A short call must then pass them. Only double precision is slow. */
static void short_solve_must_pass(const char *properties, int solvers)
{
    use_simulator(properties, "TIMEOUT=never");
    pid_t server = server_start_last();
    pid_t others =
        spawn("sh -c 'for i in $(seq %d); do calls dgetrf $((600 + i)) & done; wait' >/dev/null",
              solvers + 1);
    EVENTUALLY(server_number("active") == solvers + 1 &&
               server_number("most_solves_at_once") >= solvers - 1);
    expect_route(solve_run((struct solve_spec){"sgetrf", 30}), "gpu");
    cr_assert_eq(server_number("most_solves_at_once"), solvers);
    cr_assert_geq(server_number("active"), solvers + 1);
    kill(server, SIGKILL);
    spawned_must_succeed(others);
}

Test(solvers, long_solves_do_not_hold_up_a_short_one)
{
    short_solve_must_pass("f64=30,memory=16G", SOLVERS);
}

Test(solvers, long_solves_do_not_hold_up_a_short_one_on_a_small_card)
{
    short_solve_must_pass("f64=30,memory=4G", 3);
}

Test(solvers, a_channel_is_freed_although_solves_never_pause)
{
    use_simulator("f64=20,memory=16G", "STREAMS=1");
    pid_t others[3];
    for (int i = 0; i < LENGTH(others); i++)
        others[i] = spawn("calls --forever dgetrf %d", 150 + i);
    EVENTUALLY(server_number("most_solves_at_once") == LENGTH(others));
    cr_assert_str_eq(shell("calls sgemm 9"), "gpu\n");
    EVENTUALLY(server_number("channels") == LENGTH(others));
    for (int i = 0; i < LENGTH(others); i++)
        spawned_kill(others[i]);
}

Test(solvers, after_a_crash_among_several_routines_each_runs_alone)
{
    use_simulator("f64=400", "TIMEOUT=never");
    pid_t server = spawn("BLASMUX_SIM=machine=m%d,f64=30 blasmuxd", getpid());
    EVENTUALLY(server_number("pid") == server);
    pid_t callers[] = {spawn("calls dgetrf 500 >first"), spawn("calls dpotrf 600 >second")};
    EVENTUALLY(server_number("most_solves_at_once") == 2);
    kill(server, SIGABRT);
    for (int i = 0; i < LENGTH(callers); i++)
        spawned_must_succeed(callers[i]);
    cr_assert_eq(waitpid(server, NULL, 0), server);
    cr_assert_str_eq(shell("cat first second"), "gpu\ngpu\n");
    cr_assert_eq(server_number("most_solves_at_once"), 1);
}
