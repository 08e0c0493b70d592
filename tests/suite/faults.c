/* Faults cost time, never a result. `calls` checks every element, and its report gives the reason.
 */
#include <signal.h>

#include "tests/support/fixture.h"
#include "tests/support/solve.h"

SUITE(faults);

/* Injects the fault at one step after another, until the call ends before the fault comes. A stride
 * above 1 grows as it goes. No second server may be started, so the CPU has to finish the call.
 * Each step needs a new server, and a small device is quick to calibrate. */
static void steps_inject(const char *fault, const char *routine, int size, const char *reason,
                         int stride)
{
    use_simulator("memory=2M", "GPU_MEMORY=1M PINNED_MEMORY=4M TIMEOUT=300ms STREAMS=1");
    int injected = 0;
    int finished_on_cpu = 0;
    for (int step = 1;; step += stride == 1 ? 1 : stride + step / 2, injected++) {
        const char *output = shell("rm -rf reports; export BLASMUX_SCOPE=$BLASMUX_SCOPE-%d; "
                                   "BLASMUX_IDLE_EXIT=1s BLASMUX_SIM=$BLASMUX_SIM,fault=%s@%d "
                                   "blasmux explain dgemm 1 >/dev/null && BLASMUX_AUTOSTART=off "
                                   "calls %s %d >/dev/null && blasmux report --json reports",
                                   step, fault, step, routine, size);
        if (report_calls(output, reason) == 0) {
            cr_assert(json_number(output, "gpu_calls") >= 1 && !strstr(output, "\"both\""),
                      "%s at step %d:\n%s", routine, step, output);
            break;
        }
        finished_on_cpu += strstr(output, "\"both\"") != NULL;
    }
    cr_assert_gt(injected, 0, "%s", routine);
    cr_assert(finished_on_cpu > 0 || size < 100, "%s was never finished by the CPU", routine);
}

Test(faults, the_server_is_killed_at_every_step_of_gemm_and_trsm)
{
    steps_inject("kill", "dgemm", 260, "server_died", 1);
    steps_inject("kill", "dtrsm", 330, "server_died", 1);
}

Test(faults, the_server_is_killed_within_every_routine)
{
    static const char *const routines[] = {"zgemmt", "zsymm",  "zhemm",  "zsyrk",
                                           "zherk",  "zsyr2k", "zher2k", "ztrmm"};
    for (size_t i = 0; i < sizeof routines / sizeof *routines; i++)
        steps_inject("kill", routines[i], 250, "server_died", 7);
}

Test(faults, lapack_commits_whole_or_not_at_all)
{
    static const char *const routines[] = {
        "dgetrf", "zgetrs", "dgesv",  "cpotrf", "dpotrs", "sposv",  "zheevd", "dgeqrf",
        "dgetri", "dsyevr", "zhegvd", "dorgqr", "dgels",  "dgelsd", "zgesdd", "dgeev"};
    for (size_t i = 0; i < sizeof routines / sizeof *routines; i++)
        steps_inject("kill", routines[i], 40, "server_died", 2);
}

Test(faults, recovery_with_any_flags)
{
    use_simulator("memory=2M,fault=kill@23", "GPU_MEMORY=1M PINNED_MEMORY=4M STREAMS=1");
    unsigned seed = 3;
    for (int i = 0; i < 60; i++) {
        struct spec spec =
            spec_draw(level_3_routines[random_below(&seed, LEVEL_3_ROUTINES)], 100, &seed);
        spec.m += 250;
        spec.n += 250;
        /* A call that works ends the back-off. */
        EVENTUALLY(spec_is_offloaded((struct spec){"dgemm", 2, 2, 2}));
        const char *fault = spec_run(spec);
        cr_assert_null(fault, "%s", fault);
    }
    cr_assert_gt(blasmux_counter("server_died"), 20);
}

Test(faults, a_poisoned_context)
{
    steps_inject("poison", "dgemm", 260, "device_error", 5);
}

Test(faults, a_refused_step_is_tried_again)
{
    use_simulator("", "GPU_MEMORY=1M PINNED_MEMORY=4M STREAMS=1 LOG=info,log");
    for (int step = 1; step < 30; step += 3 + step) {
        cr_assert_str_eq(
            shell("rm -f log; BLASMUX_SIM=$BLASMUX_SIM,fault=refuse@%d calls dtrmm 330 "
                  "&& blasmux stop >/dev/null",
                  step),
            "gpu\n");
        EXPECT_TEXT(shell("cat log"), "again after device_error");
    }
}

Test(faults, a_hung_kernel_is_noticed_and_a_fresh_server_follows)
{
    use_simulator("fault=hang@2", "TIMEOUT=300ms");
    expect_route(spec_run((struct spec){"dgemm", 50, 50, 50, 2}), "device_error");
    unsetenv("BLASMUX_SIM");
    setenv("BLASMUX_SIM", shell("printf machine=m%d", getpid()), true);
    EVENTUALLY(spec_is_offloaded((struct spec){"dgemm", 50, 50, 50, 2}));
}

Test(faults, a_long_kernel_is_not_a_hang)
{
    use_simulator("f64=100", "TIMEOUT=500ms");
    expect_route(spec_run((struct spec){"dgemm", 450, 450, 450}), "gpu");
}

Test(faults, a_late_reply_from_a_stopped_server_changes_nothing)
{
    use_simulator("fault=stop@22", "TIMEOUT=300ms GPU_MEMORY=1M");
    pid_t server = server_start_last();
    struct problem problem;
    problem_make(&problem, (struct spec){"dtrsm", 400, 400});
    problem_call(&problem);
    expect_route(problem_check(&problem), "timeout");
    kill(server, SIGCONT);
    EVENTUALLY(server_number("channels") == 0);
    cr_assert_null(problem_check(&problem));
    EVENTUALLY(spec_is_offloaded((struct spec){"dgemm", 9, 9, 9}));
    problem_free(&problem);
}

Test(faults, an_abandoned_call_cannot_touch_the_next)
{
    use_simulator("", "MODE=auto MIN_SIZE=100 MAX_WAIT=30s TIMEOUT=never");
    setenv("BLASMUX_SIM", shell("printf machine=m%d,load=$PWD/load", getpid()), true);
    pid_t server = spawn("blasmuxd");
    EVENTUALLY(server_number("pid") == server);
    cr_assert_gt(strtol(shell("abandon %d", server), NULL, 10), 0);
    spawned_kill(server);
}

Test(faults, restarts_back_off)
{
    use_simulator("fault=kill@1", "LOG=info,log");
    for (int i = 0; i < 300; i++) {
        expect_route(spec_run((struct spec){"dgemm", 9, 9, 9, 1}), "server_died");
        usleep(3000);
    }
    int starts = occurrences(shell("cat log"), "serving");
    cr_assert(starts >= 2 && starts <= 12, "%d starts", starts);
}

Test(faults, a_fallback_warns_where_bits_were_promised)
{
    use_simulator("fault=kill@1", "STREAMS=1");
    EXPECT_TEXT(shell("BLASMUX_MODE=repeatable BLASMUX_MIN_SIZE=8 calls dgemm 30"),
                "warning: dgemm fell back");
    EXPECT_TEXT(shell("eigen"), "warning: dsyevd fell back");
    cr_assert_str_eq(shell("calls dgemm 30"), "server_died\n");
}

Test(faults, short_memory_shrinks_the_plan_or_falls_back)
{
    use_simulator("free=1M", "STREAMS=1 GPU_MEMORY=16M");
    expect_route(spec_run((struct spec){"dgemm", 700, 700, 700, 1}), "gpu");
    shell("blasmux stop; BLASMUX_SIM=free=1K calls dgemm 300 && blasmux stop; "
          "BLASMUX_SIM=$BLASMUX_SIM,pinnable=1K calls dgemm 300 && "
          "blasmux stop; BLASMUX_SIM=$BLASMUX_SIM,pinnable=3M calls dgemm 300; BLASMUX_SIM=free=1K "
          "blasmux stop");
    cr_assert(report_number("no_memory") == 2 && report_number("gpu_calls") == 1);
}

Test(faults, a_call_that_meets_the_idle_exit_succeeds)
{
    use_simulator("", "IDLE_EXIT=60ms LOG=info,log");
    for (unsigned i = 0; i < 30; i++) {
        expect_route(spec_run((struct spec){"dgemm", 20, 20, 20, 1}), "gpu");
        usleep(58000 + 150 * i);
    }
    cr_assert_gt(occurrences(shell("cat log"), "ending: idle"), 1);
}

Test(faults, sigterm_drains)
{
    use_simulator("f64=200", "STREAMS=1");
    pid_t server = spawn("blasmuxd");
    EVENTUALLY(server_number("pid") == server);
    pid_t client = spawn("calls dgemm 500 >/dev/null");
    EVENTUALLY(server_number("flops") > 0);
    kill(server, SIGTERM);
    spawned_must_succeed(client);
    spawned_must_succeed(server);
    cr_assert(report_number("gpu_calls") == 1 && report_number("server_died") == 0);
}

static pid_t client_catch_in_a_call(void)
{
    pid_t client = spawn("calls dgemm 700 >/dev/null");
    EVENTUALLY(server_number("flops") > 0);
    return client;
}

Test(faults, a_killed_clients_memory_comes_back)
{
    use_simulator("f64=300", "GPU_MEMORY=4M");
    spawned_kill(client_catch_in_a_call());
    expect_route(spec_run((struct spec){"sgemm", 600, 600, 600}), "gpu");
    EVENTUALLY(server_number("channels") == 1 && server_number("device_bytes") == 0);
}

Test(faults, a_stopped_client_stalls_nobody_and_resumes_right)
{
    use_simulator("f64=300", "GPU_MEMORY=8M PINNED_MEMORY=4M TIMEOUT=5s LOG=info,log");
    pid_t client = client_catch_in_a_call();
    kill(client, SIGSTOP);
    expect_route(spec_run((struct spec){"sgemm", 600, 600, 600}), "gpu");
    cr_assert_eq(server_number("channels"), 2, "the call waited until the memory was taken back");
    EVENTUALLY(server_number("channels") == 1 && server_number("device_bytes") == 0);
    kill(client, SIGCONT);
    spawned_must_succeed(client);
    EXPECT_TEXT(shell("cat log"), "again after reclaimed");
    cr_assert(report_number("gpu_calls") == 1 && report_number("cpu_calls") == 0);
}
