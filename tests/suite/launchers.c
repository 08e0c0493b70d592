/* What batch systems and MPI launchers tell a process, and what `blasmux run` tells them. */
#include "base/sizes.h"
#include "settings/settings.h"
#include "tests/support/fixture.h"

SUITE(launchers);

static const struct settings *settings_in(char *const *environment)
{
    static struct settings settings;
    settings_parse(&settings, environment, false);
    return &settings;
}

#define SETTINGS(...) settings_in((char *[]){__VA_ARGS__, NULL})

Test(launchers, each_task_of_an_array_has_a_scope)
{
    cr_expect_str_eq(SETTINGS("LSB_JOBID=41", "LSB_JOBINDEX=7")->scope, "41.7");
    cr_expect_str_eq(SETTINGS("LSB_JOBID=41", "LSB_JOBINDEX=0")->scope, "41");
    cr_expect_str_eq(SETTINGS("JOB_ID=41", "SGE_TASK_ID=12")->scope, "41.12");
    cr_expect_str_eq(SETTINGS("JOB_ID=41", "SGE_TASK_ID=undefined")->scope, "41");
    cr_expect_str_eq(SETTINGS("SLURM_JOB_ID=41", "SGE_TASK_ID=12")->scope, "41");
    cr_expect_str_eq(SETTINGS("JOB_ID=41", "SGE_TASK_ID=12", "BLASMUX_SCOPE=own")->scope, "own");
}

Test(launchers, srun_tells_how_many_ranks_share_the_node)
{
    char *step = "SLURM_STEP_NUM_TASKS=15";
    char *nodes = "SLURM_STEP_TASKS_PER_NODE=4(x3),1,2";
    const int64_t expected[] = {4, 4, 4, 1, 2, AUTO};
    for (int i = 0; i < LENGTH(expected); i++) {
        char node[32];
        snprintf(node, sizeof node, "SLURM_NODEID=%d", i);
        cr_expect_eq(SETTINGS(step, nodes, node)->job.local_ranks, expected[i], "%s", node);
    }
    char *first = "SLURM_NODEID=0";
    cr_expect_eq(SETTINGS(step, nodes, first, "MPI_LOCALNRANKS=9")->job.local_ranks, 9);
    cr_expect_eq(SETTINGS(step, nodes, first, "PMI_SIZE=60")->job.local_ranks, AUTO);
    cr_expect_eq(SETTINGS(step, "SLURM_STEP_TASKS_PER_NODE=4(x-1),x", first)->job.local_ranks,
                 AUTO);
}

#define RUN_MPIRUN "blasmux run mpirun --allow-run-as-root --oversubscribe "
#define SAY_ASKED " sh -c 'echo asked=$ASKED.; calls dgemm 9'"

Test(launchers, open_mpi_still_passes_what_the_user_and_the_site_ask)
{
    EXPECT_TEXT(shell(RUN_MPIRUN "--x ASKED=user -n 1" SAY_ASKED), "asked=user.\ngpu\n");
    shell("echo '-x ASKED=file -n 1 printenv ASKED' >programs");
    EXPECT_TEXT(shell(RUN_MPIRUN "--app programs"), "file\n");
    shell("mkdir .openmpi; echo mca_base_env_list=ASKED=site >.openmpi/mca-params.conf");
    EXPECT_TEXT(shell("HOME=$PWD " RUN_MPIRUN "-n 1" SAY_ASKED " -x HOME"), "asked=site.\ngpu\n");
}

Test(launchers, another_mpirun_gets_no_options_of_open_mpi)
{
    shell("printf '#!/bin/sh\\necho \"line: $*.\"' >mpirun; chmod +x mpirun");
    EXPECT_TEXT(shell("blasmux run ./mpirun -n 2 program -x HOME"), "line: -n 2 program -x HOME.");
}

Test(launchers, a_list_of_exports_for_srun_gains_ours)
{
    shell("printf '#!/bin/sh\\necho \"<$SLURM_EXPORT_ENV> $*.\"' >srun; chmod +x srun");
    const char *const cases[][2] = {
        {"SLURM_EXPORT_ENV=NONE blasmux run ./srun calls", "<LD_PRELOAD,"},
        {"SLURM_EXPORT_ENV=A,B=1 blasmux run env ./srun calls", "<A,B=1,LD_PRELOAD,"},
        {"SLURM_EXPORT_ENV=B=1,ALL blasmux run ./srun calls", "<B=1,ALL> calls."},
        {"blasmux run ./srun -n 2 --export=none calls", "-n 2 --export=LD_PRELOAD,"},
        {"blasmux run ./srun --export A calls", "--export A,LD_PRELOAD,"},
        {"blasmux run ./srun --exact calls --export=A", "calls --export=A."},
        {"blasmux run ./srun -n 2 elsewhere --export=A", "elsewhere --export=A."}};
    for (int i = 0; i < LENGTH(cases); i++)
        EXPECT_TEXT(shell("%s", cases[i][0]), cases[i][1]);
}

#ifndef __SANITIZE_ADDRESS__ /* which must come before any other preload */
Test(launchers, a_preload_of_the_users_gains_ours)
{
    shell("printf '#!/bin/sh\\necho \"$*.\"' | tee srun mpiexec.hydra >program; chmod +x *");
    const char *const cases[][2] = {
        {"./srun --export=ALL,LD_PRELOAD=own,A=1 calls",
         "=ALL,LD_PRELOAD=own:OURS:OURS,A=1 calls."},
        {"./srun --export LD_PRELOAD=own calls", " LD_PRELOAD=own:OURS:OURS,ASAN_OPTIONS,"},
        {"./mpiexec.hydra -genv LD_PRELOAD own -n 1 calls", "LD_PRELOAD own:OURS:OURS -n 1"},
        {"./mpiexec.hydra -env LD_PRELOAD= calls", "-env LD_PRELOAD=OURS:OURS calls."},
        {"env A=1 LD_PRELOAD=libm.so.6 printenv LD_PRELOAD", "libm.so.6:OURS\n"},
        {"./program -x LD_PRELOAD=own LD_PRELOAD=own", "-x LD_PRELOAD=own LD_PRELOAD=own."},
        {"mpirun --allow-run-as-root -n 1 -x LD_PRELOAD=libm.so.6 printenv LD_PRELOAD",
         "libm.so.6:OURS:OURS\n"},
        {"mpirun --allow-run-as-root -n 1 --mca mca_base_env_list 'LD_PRELOAD=libm.so.6;A=1' "
         "printenv LD_PRELOAD",
         "libm.so.6:OURS:OURS\n"}};
    for (int i = 0; i < LENGTH(cases); i++)
        EXPECT_TEXT(shell("blasmux run %s | sed -E 's|/[^:, ]*/libblasmux_[a-z]*.so.0|OURS|g'",
                          cases[i][0]),
                    cases[i][1]);
}
#endif

Test(launchers, slurm_tells_its_bindings_as_masks_or_numbers)
{
    const cpu_set_t *cores =
        &SETTINGS("SLURM_CPU_BIND_TYPE=mask_cpu:", "SLURM_CPU_BIND_LIST=0x0C,0x100000000000000000")
             ->job.task_cores;
    cr_expect(CPU_COUNT(cores) == 3 && CPU_ISSET(2, cores) && CPU_ISSET(3, cores) &&
              CPU_ISSET(68, cores));
    cores = &SETTINGS("SLURM_CPU_BIND_TYPE=map_cpu:", "SLURM_CPU_BIND_LIST=010,70,99999")
                 ->job.task_cores;
    cr_expect(CPU_COUNT(cores) == 2 && CPU_ISSET(10, cores) && CPU_ISSET(70, cores));
    cores = &SETTINGS("SLURM_CPU_BIND_TYPE=mask_ldom:", "SLURM_CPU_BIND_LIST=0x1")->job.task_cores;
    cr_expect_eq(CPU_COUNT(cores), 0);
    cr_expect_eq(SETTINGS("SLURM_JOB_CPUS_PER_NODE=72(x2),36,48")->job.job_cpus, 36);
}

/* How many cores the threads of a new server may use, after a call by a rank on one core. */
static int server_cores(const char *variables)
{
    cpu_set_t own = {{0}};
    sched_getaffinity(0, sizeof own, &own);
    if (CPU_COUNT(&own) < 2)
        cr_skip_test("it takes two cores");
    shell("blasmux stop; rm -f route release");
    pid_t rank = spawn("taskset -c %d sh -c '%s calls --hold dgemm 9; true' >route", sched_getcpu(),
                       variables);
    EVENTUALLY(strstr(shell("cat route; true"), "gpu"));
    const char *masks =
        shell("grep -h Cpus_allowed: /proc/%d/task/*/status | sort -u", (int)server_number("pid"));
    int count = 0;
    for (const char *digit = strchr(masks, ':'); *digit; digit++)
        count += __builtin_popcountl(strtoul((char[]){*digit, '\0'}, NULL, 16));
    cr_assert_eq(occurrences(masks, "\n"), 1, "%s", masks);
    shell("touch release");
    spawned_must_succeed(rank);
    return count;
}

Test(launchers, the_server_stays_on_the_cores_that_slurm_gave)
{
    use_simulator("", "STREAMS=1");
    char task[64];
    snprintf(task, sizeof task, "SLURM_JOB_CPUS_PER_NODE=1 SLURM_TASK_PID=%d", getpid());
    setenv("SLURM_CPU_BIND_LIST", "", true);
    cr_expect_eq(server_cores("SLURM_JOB_CPUS_PER_NODE=1 SLURM_TASK_PID=$$"), 1);
    cr_expect_gt(server_cores(task), 1);
    cr_expect_gt(server_cores("SLURM_JOB_CPUS_PER_NODE=9999 SLURM_TASK_PID=$$"), 1);
}

Test(launchers, the_server_ends_after_its_task_and_its_last_client)
{
    use_simulator("", "IDLE_EXIT=never");
    pid_t task = spawn("sleep 300");
    shell("SLURM_TASK_PID=%d calls dgemm 9 | grep gpu", task);
    double server = server_number("pid");
    usleep(1500000);
    pid_t other = spawn("calls --hold dgemm 9 >route");
    EVENTUALLY(strstr(shell("cat route; true"), "gpu"));
    spawned_kill(task);
    usleep(1500000);
    cr_assert_eq(server_number("pid"), server);
    shell("touch release");
    spawned_must_succeed(other);
    EVENTUALLY(!server_is_running());
}
