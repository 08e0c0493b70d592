/* The server's start and end, and how clients share it. */
#include <signal.h>

#include "tests/support/fixture.h"

SUITE(server);

Test(server, sixty_four_clients_start_exactly_one)
{
    use_settings("LOG=info,log");
    shell("for i in $(seq 64); do calls dgemm 40 & done >/dev/null; wait");
    cr_assert(report_number("gpu_calls") == 64 && occurrences(shell("cat log"), "serving") == 1);
}

/* Starts `blasmuxd --survey` in a directory of its own. If it surveys for itself, hwloc blocks on
 * the named pipe `gate` there, until the test opens that. */
static pid_t survey_spawn(const char *directory, const char *variables)
{
    shell("mkdir %s && mkfifo %s/gate", directory, directory);
    return spawn("-C %s HWLOC_XMLFILE=gate %s blasmuxd --survey >%s/found", directory, variables,
                 directory);
}

/* Whether the leader listens, with this many followers waiting. /proc/net/unix lists an address
 * once for its listener, and once for each connection that waits to be accepted. */
static bool survey_has(pid_t leader, int followers)
{
    const char *count = shell("name=$(ls -l /proc/%d/fd | grep -oP 'socket:.\\K\\d+' | grep -wFf - "
                              "/proc/net/unix | grep -o '@blasmux-survey.*'); grep -c -- "
                              "\"${name:-none}\" /proc/net/unix; true",
                              leader);
    return strtol(count, NULL, 10) == 1 + followers;
}

Test(server, ranks_that_see_the_same_gpus_share_one_survey)
{
    use_simulator("link=10G", "DEVICE=sim:2");
    pid_t leader = survey_spawn("first", "");
    EVENTUALLY(survey_has(leader, 0));
    pid_t other = survey_spawn("other", "CUDA_VISIBLE_DEVICES=1");
    EVENTUALLY(survey_has(other, 0));
    spawned_kill(other);
    pid_t follower = survey_spawn("second", "");
    EVENTUALLY(survey_has(leader, 1));
    shell("rm first/gate 3>first/gate");
    spawned_must_succeed(leader);
    spawned_must_succeed(follower);
    shell("cmp first/found second/found && grep -q GPU-00-sim second/found");
}

Test(server, a_survey_outlives_the_one_it_waited_for)
{
    use_simulator("link=10G", "STREAMS=1");
    pid_t leader = survey_spawn("first", "");
    EVENTUALLY(survey_has(leader, 0));
    pid_t follower = survey_spawn("second", "");
    EVENTUALLY(survey_has(leader, 1));
    shell("rm second/gate");
    spawned_kill(leader);
    spawned_must_succeed(follower);
    shell("grep -q GPU-00-sim second/found");
}

Test(server, it_inherits_nothing)
{
    use_settings("STREAMS=1");
    shell("LD_PRELOAD=\"$(ldd $LIB/libblasmux.so | awk '/libasan/ { print $3 }') "
          "$HELP/libcudart.so\" "
          "taskset -c $(grep -oP 'Cpus_allowed_list:\\s*\\K\\d+' /proc/self/status) calls dgemm 9 "
          "7>marker | cat");
    int pid = (int)server_number("pid");
    cr_assert_gt(pid, 0);
    cr_assert_str_empty(shell(
        "ls -l /proc/%d/fd | grep marker; grep tests/libcudart /proc/%d/maps; true", pid, pid));
    cr_assert_null(strstr(
        shell("nproc | grep -qx 1 || grep -P 'Cpus_allowed_list:\\s*\\d+$' /proc/%d/status; true",
              pid),
        "Cpus"));
}

Test(server, idle_it_frees_memory_uses_no_time_and_ends)
{
    use_simulator("", "IDLE_EXIT=6s");
    expect_route(spec_run((struct spec){"dgemm", 300, 300, 300}), "gpu");
    int pid = (int)server_number("pid");
    EVENTUALLY(server_number("device_bytes") == 0);
    shell("wakes() { cat /proc/%d/task/*/status | grep ctxt; }; sleep 0.3; before=$(wakes); sleep "
          "1; [ \"$before\" = \"$(wakes)\" ]",
          pid);
    EVENTUALLY(!server_is_running());
}

Test(server, in_the_foreground)
{
    use_settings("AUTOSTART=off");
    cr_assert_str_eq(shell("calls dgemm 9"), "no_server\n");
    pid_t server = spawn("blasmuxd");
    EVENTUALLY(server_number("pid") == server);
    EXPECT_TEXT(shell_expecting(1, "blasmuxd"), "already has a server");
    EXPECT_TEXT(shell("BLASMUX_STREAMS=3 calls --count 2 dgemm 9"),
                "BLASMUX_STREAMS=3: not applied");
    shell("blasmux stop");
    spawned_must_succeed(server);
    cr_assert_eq(report_number("gpu_calls"), 2);
}

Test(server, without_a_gpu_the_cpu_does_the_work)
{
    use_settings("DEVICE=auto");
    setenv("CUDA_VISIBLE_DEVICES", "", true);
    cr_assert_str_eq(shell("calls dgemm 99"), "no_device\n");
    EXPECT_TEXT(shell_expecting(1, "blasmuxd"), "no GPU");
}

Test(server, sixteen_ranks_pin_less_than_a_gib_and_256_clients_work)
{
    use_settings("STREAMS=8");
    pid_t first = spawn("bash -c 'for i in $(seq 16); do BLASMUX_THREADS=16 calls --hold dgemm 9 & "
                        "done; wait' >routes");
    EVENTUALLY(occurrences(shell("cat routes; true"), "\n") == 16);
    cr_assert(server_number("processes") == 16 && server_number("pinned_bytes") <= 1 << 30);
    pid_t rest = spawn("bash -c 'for i in $(seq 240); do calls --hold dgemm 9 & done; wait' >more");
    EVENTUALLY(occurrences(shell("cat more; true"), "\n") == 240);
    cr_assert_eq(server_number("channels"), 256);
    shell("touch release");
    spawned_must_succeed(first);
    spawned_must_succeed(rest);
    cr_assert(report_number("processes") == 256 && report_number("cpu_calls") == 0);
}

Test(server, two_hundred_threads_with_small_stacks)
{
    use_settings("PINNED_MEMORY=256M");
    cr_assert_eq(occurrences(shell("calls --threads 200 --count 3 dgemm 40"), "gpu\n"), 200);
    cr_assert_eq(report_number("gpu_calls"), 600);
}

Test(server, past_the_limit_callers_use_the_cpu)
{
    use_settings("PINNED_MEMORY=4M");
    pid_t holder = spawn("calls --hold dgemm 9 >/dev/null");
    expect_route(spec_run((struct spec){"dgemm", 9, 9, 9}), "gpu");
    EVENTUALLY(server_number("calls") == 2);
    cr_assert_str_eq(shell("calls dgemm 9; touch release"), "limit\n");
    spawned_must_succeed(holder);
}

/* Fills `calls` with each client's count of calls, from `blasmux top`. Returns the least of
 * them. */
static double calls_of_each(const pid_t *clients, int count, double *calls)
{
    const char *frame = shell("blasmux top --json --interval 10ms");
    double least = 1e9;
    for (int i = 0; i < count; i++) {
        char start[32];
        snprintf(start, sizeof start, "{\"pid\": %d,", clients[i]);
        calls[i] = strstr(frame, start) ? json_number(strstr(frame, start), "calls") : 0;
        least = calls[i] < least ? calls[i] : least;
    }
    return least;
}

/* Calls are counted, not timed. Both readings of a count may be off by the call under way. */
Test(server, equal_clients_get_equal_shares)
{
    enum { CLIENTS = 3, CALLS = 36 };
    use_simulator("link=100M", "GPU_MEMORY=16M PINNED_MEMORY=16M");
    pid_t clients[CLIENTS];
    for (int i = 0; i < CLIENTS; i++)
        clients[i] = spawn("calls --forever sgemm 900 >/dev/null");
    double first[CLIENTS];
    double latest[CLIENTS];
    EVENTUALLY(calls_of_each(clients, CLIENTS, first) >= 1);
    EVENTUALLY(calls_of_each(clients, CLIENTS, latest) >= 1 && latest[0] >= first[0] + CALLS);
    for (int i = 0; i < CLIENTS; i++) {
        cr_expect_float_eq(latest[i] - first[i], latest[0] - first[0], 3.5,
                           "client %d made %g calls, against %g", i, latest[i] - first[i],
                           latest[0] - first[0]);
        spawned_kill(clients[i]);
    }
}

/* Each call asks for its whole share of device memory. The grants, with their surplus, must still
 * leave a thirty-second of the limit for a small call. */
Test(server, full_shares_of_memory_leave_a_reserve)
{
    enum { CLIENTS = 8 };
    use_simulator("link=40M", "GPU_MEMORY=16M THREADS=1");
    pid_t clients[CLIENTS];
    for (int i = 0; i < CLIENTS; i++)
        clients[i] = spawn("calls --forever sgemm 600 >/dev/null");
    EVENTUALLY(server_number("channels") == CLIENTS && server_number("calls") >= 2 * CLIENTS);
    EVENTUALLY(server_number("active") == CLIENTS && server_number("device_bytes") <= 31 << 19);
    for (int i = 0; i < CLIENTS; i++)
        spawned_kill(clients[i]);
}

Test(server, a_small_call_passes_a_huge_one)
{
    use_simulator("link=8M", "PINNED_MEMORY=8M");
    pid_t huge = spawn("calls dgemm 1500");
    EVENTUALLY(server_number("upload_bytes") > 0);
    for (int i = 0; i < 5; i++)
        expect_route(spec_run((struct spec){"dgemm", 40, 40, 40}), "gpu");
    cr_assert_eq(server_number("active"), 1);
    spawned_kill(huge);
}

Test(server, ranks_kernels_overlap_by_the_devices_own_clock)
{
    if (gpu_is_real())
        use_settings("TRACE=trace.json");
    else
        use_simulator("f64=3000", "TRACE=trace.json");
    shell("for rank in 1 2 3 4; do calls --count %d dtrsm 700 & done; wait",
          gpu_is_real() ? 200 : 4);
    const char *verdict = shell("python3 $ROOT/tests/support/overlap.py trace.json");
    cr_assert(json_number(verdict, "overlapping") > 0 && json_number(verdict, "stages") == 6, "%s",
              verdict);
    fputs(verdict, stderr);
}

Test(server, threads_run_on_different_streams)
{
    use_simulator("f64=500", "STREAMS=4");
    shell("calls --threads 4 --count 4 dgemm 250");
    cr_assert(report_number("gpu_calls") == 16 && server_number("most_streams_at_once") >= 3);
}

Test(server, one_calls_panels_run_on_different_streams)
{
    use_simulator("f64=2000", "STREAMS=4");
    expect_route(spec_run((struct spec){"dtrsm", 600, 2000}), "gpu");
    cr_assert_geq(server_number("most_streams_at_once"), 2);
}
