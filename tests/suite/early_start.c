/* `blasmux run` starts the servers as it starts the program, and keeps them. */
#include <signal.h>

#include "tests/support/fixture.h"

SUITE(early_start);

#define UNTIL(condition) "until " condition "; do sleep 0.02; done; "
#define SERVING "blasmux status | grep -q serving"

static pid_t program_hold(const char *launcher)
{
    return spawn("blasmux run -- %s sh -c '" UNTIL("[ -e release ]") "' 2>/dev/null", launcher);
}

static void program_release(pid_t program)
{
    shell("touch release");
    spawned_must_succeed(program);
    shell("rm release");
}

static int servers_count(void)
{
    return occurrences(shell("blasmux status"), "serving");
}

Test(early_start, a_server_and_its_solver_are_ready_until_the_program_ends)
{
    use_simulator("", "IDLE_EXIT=500ms LOG=debug,log");
    pid_t program = program_hold("");
    EVENTUALLY(strstr(shell("cat log || true"), "solver 0 is open"));
    double first = server_number("pid");
    usleep(800000);
    cr_assert_eq(server_number("pid"), first);

    /* The server's successor is kept too. */
    shell("blasmux stop");
    shell("BLASMUX_IDLE_EXIT=1s calls dgemm 9; sleep 1.3");
    cr_assert(server_is_running());
    program_release(program);
    EVENTUALLY(!server_is_running());
}

Test(early_start, the_program_uses_that_server_and_that_list_of_gpus)
{
    use_simulator("", "LOG=debug,log");
    shell("blasmux run -- sh -c '" UNTIL(SERVING) "calls dgemm 9 >route'");
    const char *log = shell("cat route log");
    cr_assert_eq(occurrences(log, "serving"), 1, "%s", log);
    cr_assert_eq(occurrences(log, "the GPUs were listed"), 1, "%s", log);
    EXPECT_TEXT(log, "another process had listed");
    EXPECT_TEXT(log, "gpu\n");
}

Test(early_start, one_for_each_gpu_that_the_ranks_will_take)
{
    use_simulator("", "DEVICE=sim:3");
    pid_t program = program_hold("");
    EVENTUALLY(servers_count() == 1);
    usleep(200000);
    cr_assert_eq(servers_count(), 1);
    program_release(program);

    program = program_hold("mpirun --allow-run-as-root --oversubscribe -n 2");
    EVENTUALLY(servers_count() == 2);
    usleep(200000);
    cr_assert_eq(servers_count(), 2);
    program_release(program);
}

Test(early_start, none_where_it_might_be_in_the_way)
{
    use_simulator("", "STREAMS=1");
    const char *const cases[] = {"BLASMUX_SIM=$BLASMUX_SIM,exclusive", "BLASMUX_MODE=cpu",
                                 "BLASMUX_AUTOSTART=off", with_free_memory(3000)};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        shell("%s blasmux run -- sleep 0.25", cases[i]);
        cr_assert_not(server_is_running(), "%s", cases[i]);
    }
}

Test(early_start, a_program_that_sets_its_own_variables_gets_them)
{
    use_simulator("", "STREAMS=1");
    const char *output =
        shell("blasmux run -- sh -c '" UNTIL(SERVING) "BLASMUX_STREAMS=3 calls dgemm 9'");
    cr_assert(strstr(output, "gpu\n") && !strstr(output, "warning"), "%s", output);
    cr_assert_eq(server_number("streams"), 3);
}

/* As when the program's script loads an environment module with CUDA's libraries, which `blasmux
 * run` lacks. Here `blasmux run` lacks the simulated GPU's OpenBLAS. */
Test(early_start, a_program_that_can_reach_the_gpu_does_although_we_could_not)
{
    use_simulator("", "LOG=info,log");
    shell("mkdir broken; touch broken/libopenblas.so.0 broken/libopenblas.so broken/libblas.so.3");
    const char *output = shell("LD_LIBRARY_PATH=$PWD/broken blasmux run -- sh -c '" UNTIL(
        "grep -qs \"cannot be used\" log") "LD_LIBRARY_PATH= calls dgemm 9'");
    EXPECT_TEXT(output, "gpu\n");
}
