/* The library must not disturb the program that loads it. The scenarios are in tests/programs. */
#include "tests/support/fixture.h"

SUITE(host);

/* A preload must come after a sanitizer's runtime. */
#define PRELOAD \
    "LD_PRELOAD=\"$(ldd $LIB/libblasmux.so | awk '/libasan/ { print $3 }') $LIB/libblasmux.so"

static void scenario_run(const char *command, int least_gpu_calls)
{
    use_settings("THREADS=2 IDLE_EXIT=5s STREAMS=2");
    shell("%s", command);
    cr_assert_geq(report_number("gpu_calls"), least_gpu_calls);
    cr_assert_eq(report_number("cpu_calls"), 0);
}

#define SCENARIO(name, command, least_gpu_calls) \
    Test(host, name)                             \
    {                                            \
        scenario_run(command, least_gpu_calls);  \
    }

SCENARIO(fork_while_threads_are_mid_call, "host fork", 21)
SCENARIO(exec_and_exit_while_threads_are_mid_call, "host exec && host exit", 2)
SCENARIO(cancelled_threads, "host cancel", 4)
SCENARIO(dlclose, "unloader $LIB/libblasmux.so && unloader $LIB/blasmux/libblas.so.3", 6)
SCENARIO(constructors_and_atexit, PRELOAD " $HELP/libearly.so\" host atexit", 2)
SCENARIO(a_fast_timer_and_the_programs_signals, "host timer && host signals", 12)
SCENARIO(a_fault_in_an_operand_reaches_the_programs_handler, "host barrier", 6)
SCENARIO(our_threads_keep_no_process_alive, "timeout -s KILL 60 host main_thread_ends", 1)
SCENARIO(our_threads_end_and_come_back, "timeout 60 host helpers_return", 2)
SCENARIO(no_child_shows, "host children && blasmux stop && IGNORE_CHILDREN=1 host children", 2)
SCENARIO(the_environment_changes_while_a_server_starts, "host background", 1)
SCENARIO(errno_is_left_alone, "host errno", 3)
SCENARIO(descriptors_closed_and_reused, "host descriptors", 2)
SCENARIO(closed_standard_streams, "host closed_streams && blasmux stop && host call <&- >&- 2>&-",
         2)
SCENARIO(any_tmpdir_and_no_home, "TMPDIR=/no/such HOME=/proc host call", 1)
SCENARIO(preloaded_into_other_programs,
         "export ASAN_OPTIONS=$ASAN_OPTIONS:detect_leaks=0; " PRELOAD
         "\" sh -c 'env mpirun --allow-run-as-root --oversubscribe -n 2 host call' | cat",
         2)

Test(host, floating_point_traps)
{
    shell("host traps");
    cr_assert_geq(report_number("gpu_calls"), 3);
}

Test(host, a_child_of_fork_has_its_own_visible_devices)
{
    use_simulator("", "DEVICE=sim:2");
#define CHILD                                                                           \
    "rm -rf reports; CUDA_VISIBLE_DEVICES=0 CHILD_DEVICES=%s host fork_devices && cat " \
    "reports/*.json"
    EXPECT_TEXT(shell(CHILD, "0"), "\"gpus\": [\"GPU-00");
    EXPECT_TEXT(shell(CHILD, "1"), "\"gpus\": [\"GPU-01");
    EXPECT_TEXT(shell(CHILD, ""), "\"gpus\": []");
}

Test(host, fork_while_a_thread_searches_for_a_library)
{
    shell("host fork_during_search");
    cr_assert_gt(report_number("trivial"), 0);
}

Test(host, a_handler_that_leaves_by_longjmp)
{
    EXPECT_TEXT(shell("handled escape"), "DGEMM 8, DGEMM 8, DGEMM 8, ");
    cr_assert(report_number("invalid") == 3 && report_number("gpu_calls") == 2);
}

Test(host, a_locale_with_a_decimal_comma)
{
    use_settings("GPU_MEMORY=1.5M");
    shell("printf 'LC_NUMERIC\\ndecimal_point \"<U002C>\"\\nthousands_sep \"\"\\ngrouping -1\\nEND "
          "LC_NUMERIC\\n' >source; "
          "printf '<code_set_name> ANSI_X3.4-1968\\nCHARMAP\\n<U002C> \\\\x2c\\nEND CHARMAP\\n' "
          ">map; localedef -c -f ./map -i ./source ./comma; "
          "env -u LC_ALL LANG=C LOCPATH=. LC_NUMERIC=comma host locale && python3 -m json.tool "
          "reports/*");
    cr_assert(report_number("gpu_calls") == 1 &&
              server_number("device_limit_bytes") == 1.5 * 1024 * 1024);
}

Test(host, a_closed_pipe_raises_no_signal)
{
    shell("exec 3> >(true); sleep 0.2; BLASMUX_LOG=debug BLASMUX_REPORT=stderr host call 2>&3");
    shell("ulimit -f 0; BLASMUX_TRACE=trace BLASMUX_LOG=info,log BLASMUX_MODE=cpu calls dgemm 9 "
          ">/dev/null 2>&1");
    cr_assert_str_empty(shell("ls -A reports"));
}

#ifndef __SANITIZE_ADDRESS__ /* which needs threads and terabytes of address space */
SCENARIO(fork_with_no_room_to_copy_a_block, "host fork_without_room", 2)

Test(host, buffers_are_given_back)
{
    use_settings("THREADS=1");
    shell("host buffers");
    cr_assert_eq(report_number("singular"), 1);
}

Test(host, low_limits_that_openblas_alone_survives)
{
    static const char *const limits[][2] = {{"-l 0", "gpu"},
                                            {"-n 8", ""},
                                            {"-u 1", "no_server"},
                                            {"-f 8", "no_memory"},
                                            {"-v 900000", "gpu"}};
    use_simulator("", "STREAMS=1 IDLE_EXIT=1s");
    /* Root is exempt from some limits, so it runs the calls as another user. That user may be
     * unable to read the build, and gets a copy. */
    shell("mkdir -p copy/tests && cp -a $LIB $LIB/../bin copy && cp $HELP/calls copy/tests && "
          "mkdir -m 777 reports && chmod -R a+rX copy");
    const char *user = geteuid() ? "" : "setpriv --reuid 54321 --regid 54321 --clear-groups";
    for (int i = 0; i < 5; i++) {
        const char *output =
            shell("BLASMUX_LOG=off BLASMUX_SCOPE=$BLASMUX_SCOPE-%d %s bash -c 'ulimit %s && ulimit "
                  "%.2s && [ $EUID != 0 ] && exec copy/tests/calls dgemm 300' 2>&1 | cat",
                  i, user, limits[i][0], limits[i][0]);
        char expected[32];
        snprintf(expected, sizeof expected, "%s\n%s", limits[i][0] + 3, limits[i][1]);
        cr_expect(strncmp(output, expected, strlen(expected)) == 0, "ulimit %s: %s", limits[i][0],
                  output);
    }
}
#endif

Test(host, a_tiny_dev_shm)
{
    use_settings("STREAMS=1");
    expect_route(spec_run((struct spec){"dgemm", 300, 300, 300}), "gpu");
    /* Its size cannot matter, because none of it is used. */
    const char *maps = shell("cat /proc/%d/maps", getpid());
    cr_assert(strstr(maps, "memfd:blasmux channel") && !strstr(maps, "/dev/shm/blasmux"));
    cr_assert_str_empty(shell("ls /dev/shm | grep blasmux || true"));
}
