/* An input that has ended a server is not sent to the next, by any process of its job. */
#include <complex.h>
#include <math.h>
#include <signal.h>
#include <sys/wait.h>

#include "base/sizes.h"
#include "tests/support/fixture.h"
#include "tests/support/solve.h"

SUITE(crashes);

typedef void *p;
void zgeev_(p, p, p, p, p, p, p, p, p, p, p, p, p, p);

/* Every server fails in its first LAPACK step, which follows this many uploads. */
static void servers_fault_set(const char *fault, int uploads)
{
    char property[32];
    snprintf(property, sizeof property, "fault=%s@%d", fault, uploads + 1);
    use_simulator(property,
                  "MODE=auto MIN_SIZE=100000,geev=0,sygvd=0,syevd=0,gemm=2000 TIMEOUT=300ms");
}

static void servers_fault_clear(void)
{
    setenv("BLASMUX_SIM", shell("printf machine=m%d", getpid()), true);
}

static bool is_offloaded(const char *routine)
{
    static unsigned seed; /* an equal call would follow an earlier one to the CPU */
    cr_assert_null(solve_run((struct solve_spec){routine, 30, .seed = ++seed}));
    return strcmp(blasmux_last_route(), "gpu") == 0;
}

static void routine_must_leave(const char *fault)
{
    servers_fault_set(fault, 1);
    expect_route(solve_run((struct solve_spec){"zgeev", 30}), "device_error");
    servers_fault_clear();
    EVENTUALLY(is_offloaded("dgeev"));
    double flops = server_number("flops");
    expect_route(solve_run((struct solve_spec){"zgeev", 30}), "solver_error");
    cr_assert_eq(server_number("flops"), flops);
    cr_assert_str_eq(shell("calls zgeev 30"), "gpu\n", "another job has lost the routine");
}

Test(crashes, a_routine_that_poisons_the_context_is_left_to_the_cpu)
{
    routine_must_leave("poison");
}

Test(crashes, a_routine_that_hangs_is_left_to_the_cpu)
{
    routine_must_leave("hang");
}

Test(crashes, a_routine_that_crashes_the_server_is_left_to_the_cpu)
{
    routine_must_leave("crash");
}

Test(crashes, a_server_that_is_killed_is_no_fault_of_the_routine)
{
    servers_fault_set("kill", 1);
    expect_route(solve_run((struct solve_spec){"zgeev", 30}), "server_died");
    servers_fault_clear();
    EVENTUALLY(is_offloaded("zgeev"));
}

/* LAPACK's dsygvd calls its dsyevd on much the same matrix. */
Test(crashes, nor_do_the_cpus_inner_calls_bring_the_input_back)
{
    servers_fault_set("poison", 2);
    expect_route(solve_run((struct solve_spec){"dsygvd", 30}), "device_error");
    servers_fault_clear();
    EVENTUALLY(is_offloaded("dgeev"));
    expect_route(solve_run((struct solve_spec){"dsygvd", 30}), "solver_error");
    cr_assert_eq(blasmux_counter("gpu_calls"), 1);
}

Test(crashes, a_parent_hears_of_its_childs_crash)
{
    servers_fault_set("poison", 1);
    pid_t child = fork();
    if (!child)
        _exit(solve_run((struct solve_spec){"zgeev", 30}) ||
              strcmp(blasmux_last_route(), "device_error") != 0);
    spawned_must_succeed(child);
    servers_fault_clear();
    expect_route(solve_run((struct solve_spec){"zgeev", 30}), "solver_error");
}

static const char *job_run(const char *script)
{
    servers_fault_set("poison", 1);
    return shell("export BLASMUX_LOG=off; %s", script);
}

Test(crashes, all_under_blasmux_run_are_one_job)
{
    const char *output = job_run("blasmux run -- sh -c 'calls zgeev 30; calls zgeev 31' 2>summary");
    cr_assert_str_eq(output, "device_error\nsolver_error\n", "%s", output);
}

Test(crashes, the_ranks_of_a_launch_are_one_job)
{
    const char *output = job_run(
        "export OMPI_COMM_WORLD_SIZE=2 PMIX_NAMESPACE=one; calls --hold zgeev 30 >first & "
        "until [ -s first ]; do sleep 0.02; done; cat first; PMIX_NAMESPACE=other calls zgeev 30; "
        "calls zgeev 30; touch release; wait");
    cr_assert_str_eq(output, "device_error\ndevice_error\nsolver_error\n", "%s", output);
}

/* With cuSOLVER 12.0 this input poisons the context. Other versions and the simulator survive it.
 */
Test(crashes, a_cyclic_shift_is_right_and_ends_one_server_at_most)
{
    enum { LARGEST = 560 };
    static double complex a[LARGEST * (LARGEST + 1)], vectors[LARGEST * (LARGEST + 1)];
    static double complex values[LARGEST], work[200 * LARGEST];
    static double real_work[2 * LARGEST];
    use_settings("MODE=auto MIN_SIZE=100000,geev=0");
    int n = gpu_is_real() ? LARGEST : 60;
    for (int turn = 0; turn < 2; turn++) {
        memset(a, 0, sizeof a);
        for (int col = 0; col < n; col++)
            a[(col + 1) % n + col * n] = 1;
        int info = 1;
        zgeev_("N", "V", &n, a, &n, values, NULL, &(int){1}, vectors, &n, work,
               &(int){LENGTH(work)}, real_work, &info);
        cr_assert_eq(info, 0);
        for (int i = 0; i < n; i++)
            cr_assert_float_eq(cabs(values[i]), 1, 1e-11);
    }
    cr_assert(blasmux_counter("gpu_calls") == 2 ||
              (blasmux_counter("device_error") == 1 && blasmux_counter("solver_error") == 1));
    EVENTUALLY(is_offloaded("dgeev"));
}
