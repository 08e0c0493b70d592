/* Within a job, equal calls give equal bits. `calls --hash` prints a call's route and a digest of
 * its result. The simulated GPU rounds differently from the CPU and for each tiling, as a real one
 * does, so a digest shows any change of either. */
#include <math.h>
#include <signal.h>
#include <sys/mman.h>

#include "base/sizes.h"
#include "tests/support/fixture.h"

SUITE(equal_bits);

/* With netlib's BLAS on the CPU, even a simulated GPU is the faster side. */
#define BY_ESTIMATES "MODE=auto CPU_BLAS=%s", netlib_blas()

static const char *const families[] = {"dgemm", "ssymm", "dsyr2k", "dtrmm", "dtrsm"};

struct text {
    char chars[8192];
};

/* Copies shell()'s output, which the next command overwrites. */
static struct text text_copy(const char *output)
{
    struct text text;
    cr_assert_lt(strlen(output), sizeof text.chars);
    snprintf(text.chars, sizeof text.chars, "%s", output);
    return text;
}

/* While the file `load` exists, another program is at work on the simulated GPU. */
static void load_allow(const char *properties)
{
    setenv("BLASMUX_SIM", shell("printf machine=m%d,load=$PWD/load,%s", getpid(), properties),
           true);
}

Test(equal_bits, a_digest_shows_a_change_of_side_or_of_tiles)
{
    use_simulator("", "GPU_MEMORY=1M");
    for (int i = 0; i < LENGTH(families); i++)
        cr_expect_str_eq(shell("for way in MODE=cpu MODE=gpu SCOPE=$BLASMUX_SCOPE-roomy; do env "
                               "BLASMUX_$way $([[ $way = S* ]] && echo BLASMUX_GPU_MEMORY=1G "
                               "BLASMUX_IDLE_EXIT=1s) calls --hash %s 200; done | "
                               "awk '{ print $NF }' | sort -u | wc -l",
                               families[i]),
                         "3\n", "%s", families[i]);
}

/* Ten other clients shrink this one's share of device memory. A result of order 300 is then
 * downloaded, not written to staging by the kernel. */
Test(equal_bits, a_crowd_changes_nothing)
{
    use_settings("MODE=auto MIN_SIZE=0 MAX_WAIT=never GPU_MEMORY=%s", gpu_is_real() ? "1G" : "96M");
    char script[256];
    snprintf(script, sizeof script,
             "for call in 'dgemm 300' 'sgemm 400' 'cgemm 300' 'dgemm %d' 'dtrsm %d'; do "
             "calls --hash $call; done",
             gpu_is_real() ? 2500 : 800, gpu_is_real() ? 3500 : 1000);
    struct text alone = text_copy(shell("%s", script));
    cr_assert_eq(occurrences(alone.chars, "gpu "), 5);
    pid_t crowd[10];
    for (int i = 0; i < LENGTH(crowd); i++)
        crowd[i] = spawn("BLASMUX_MODE=gpu calls --forever --pause 40 dgemm 16");
    EVENTUALLY(server_number("channels") >= LENGTH(crowd));
    cr_assert_str_eq(shell("export BLASMUX_THREADS=3; %s", script), alone.chars);
    for (int i = 0; i < LENGTH(crowd); i++)
        spawned_kill(crowd[i]);
}

Test(equal_bits, nor_do_the_memory_that_is_left_or_the_staging)
{
    use_simulator("", "MODE=auto MIN_SIZE=0 GPU_MEMORY=32M");
    const char *script =
        "for routine in dgemm ssymm dsyr2k dtrmm dtrsm; do calls --hash $routine 520; "
        "done; blasmux stop >/dev/null";
    struct text roomy = text_copy(shell("%s", script));
    cr_assert_eq(occurrences(roomy.chars, "gpu "), 5);
    cr_assert_str_eq(
        shell("export BLASMUX_SIM=$BLASMUX_SIM,free=1100K BLASMUX_PINNED_MEMORY=4M; %s", script),
        roomy.chars);
}

Test(equal_bits, nor_does_the_number_of_gpus)
{
    use_simulator("f32=2000,f64=2000", "MODE=auto MIN_SIZE=0 MAX_WAIT=never GPU_MEMORY=16M");
    for (int i = 0; i < LENGTH(families); i++) {
        struct text alone = text_copy(shell("calls --hash %s 450", families[i]));
        EXPECT_TEXT(alone.chars, "gpu ");
        cr_assert_str_eq(
            shell("rm -r reports; BLASMUX_DEVICE=sim:3 calls --hash %s 450", families[i]),
            alone.chars);
        cr_assert_eq(occurrences(shell("cat reports/*"), "GPU-0"), 3, "%s", families[i]);
    }
}

/* Only the first server has the fault. In all cases but the first, part of C is committed before
 * the fault. */
Test(equal_bits, nor_does_a_server_that_fails_in_mid_call)
{
    static const char *const cases[][2] = {
        {"kill@1", "dgemm 260"},         {"kill@90", "dgemm 260"},   {"poison@60", "dsyr2k 260"},
        {"kill@16", "dtrsm 330"},        {"refuse@25", "dtrmm 330"}, {"stop@50", "dsymm 260"},
        {"kill@32", "--right dtrsm 330"}};
    use_simulator("", "MODE=auto MIN_SIZE=0 GPU_MEMORY=1M PINNED_MEMORY=4M TIMEOUT=500ms "
                      "LOG=info,log");
    for (int i = 0; i < LENGTH(cases); i++) {
        shell("rm -f log; BLASMUX_SIM=$BLASMUX_SIM,fault=%s blasmux explain dgemm 999",
              cases[i][0]);
        pid_t first = (pid_t)server_number("pid");
        struct text faulted = text_copy(shell("calls --hash %s", cases[i][1]));
        if (strstr(cases[i][0], "stop"))
            cr_assert(first > 0 && kill(first, SIGKILL) == 0);
        cr_assert_eq(occurrences(shell("cat log"), "tries the GPU again"), 1, "case %d", i);
        EXPECT_TEXT(faulted.chars, "gpu ");
        cr_assert_str_eq(shell("calls --hash %s; blasmux stop >/dev/null", cases[i][1]),
                         faulted.chars, "case %d", i);
    }
}

Test(equal_bits, an_eigenproblem_too_goes_on_to_the_next_server)
{
    use_simulator("", "MODE=auto LOG=info,log");
    shell("BLASMUX_SIM=$BLASMUX_SIM,fault=kill@4 blasmux explain dgemm 999");
    struct text faulted = text_copy(shell("eigen 400"));
    EXPECT_TEXT(faulted.chars, "gpu ");
    EXPECT_TEXT(shell("cat log"), "again after server_died");
    cr_assert_str_eq(shell("eigen 400"), faulted.chars);
}

static unsigned long infinite_product_digest(void)
{
    struct problem problem;
    problem_make(&problem, (struct spec){"dgemm", 700, 700, 300});
    array_set(&problem.operands[1], problem.operands[1].data, 5, 100, INFINITY);
    problem_call(&problem);
    expect_route(NULL, "not_finite");
    unsigned long digest = problem_digest(&problem);
    problem_free(&problem);
    return digest;
}

/* Each server gives the client other staging, so the result comes back in other pieces. */
Test(equal_bits, the_same_columns_go_to_the_cpu_if_a_result_is_not_finite)
{
    use_settings("PINNED_MEMORY=4M LOG=off");
    unsigned long digest = infinite_product_digest();
    shell("blasmux stop");
    setenv("BLASMUX_PINNED_MEMORY", "2G", true);
    cr_assert_eq(infinite_product_digest(), digest);
    cr_assert_eq(blasmux_counter("gpu_calls"), 2);
}

/* A foreign load begins while the first process runs. Two later processes make the same calls:
 * `loaded` under the load throughout, and `free` without it. */
Test(equal_bits, ranks_that_lag_follow_the_first_through_a_load_that_comes_and_goes)
{
    use_simulator("", BY_ESTIMATES);
    load_allow("");
    shell("cat >job <<'END'\n"
          "calls --hash --each --fresh --count 3 zgemm 160 >first\n"
          "touch load\n"
          "calls --hash --each --fresh --seed 2 --count 12 zgemm 160 >>first\n"
          "for name in loaded free; do\n"
          "    calls --hash --each --fresh --count 3 zgemm 160 >$name\n"
          "    calls --hash --each --fresh --seed 2 --count 12 zgemm 160 >>$name\n"
          "    rm -f load\n"
          "done\n"
          "END\n"
          "blasmux run -- sh job");
    struct text first = text_copy(shell("cat first"));
    cr_assert(occurrences(first.chars, "gpu ") >= 2 && occurrences(first.chars, "busy ") >= 2, "%s",
              first.chars);
    cr_assert_str_eq(shell("cat loaded"), first.chars);
    cr_assert_str_eq(shell("cat free"), first.chars);
    cr_assert_eq(report_number("busy"), 3 * occurrences(first.chars, "busy "));
}

/* The first, small call gains too little to wait for a server, and shows the router how slow the
 * CPU is. The repeated product must then wait: a table entry made before the server was up would
 * keep it on the CPU. */
static _Noreturn void product_repeat(unsigned long *digest)
{
    bool went_wrong = spec_run((struct spec){"dgemm", 170, 170, 170, .seed = (unsigned)getpid()});
    struct problem problem;
    problem_make(&problem, (struct spec){"dgemm", 400, 400, 400});
    for (int i = 0; i < 2; i++) {
        problem_call(&problem);
        went_wrong |= problem_check(&problem) || strcmp(blasmux_last_route(), "gpu") != 0;
    }
    *digest = problem_digest(&problem);
    _exit(went_wrong);
}

Test(equal_bits, from_a_cold_start_all_wait_for_the_server)
{
    enum { RANKS = 3 };
    use_settings("MODE=auto MAX_WAIT=never CPU_BLAS=%s", netlib_blas());
    unsigned long *digests = mmap(NULL, RANKS * sizeof *digests, PROT_READ | PROT_WRITE,
                                  MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pid_t ranks[RANKS];
    for (int i = 0; i < RANKS; i++)
        if (!(ranks[i] = fork()))
            product_repeat(&digests[i]);
    for (int i = 0; i < RANKS; i++)
        spawned_must_succeed(ranks[i]);
    cr_assert(digests[0] == digests[1] && digests[0] == digests[2]);
}

Test(equal_bits, a_rank_that_sees_no_gpu_follows_and_is_followed)
{
    use_settings("MODE=auto MIN_SIZE=0");
    /* The second rank has to start the server of a GPU that it cannot see. */
    shell("blasmux run -- sh -c 'calls --hash dgemm 200 >first; blasmux stop; "
          "export CUDA_VISIBLE_DEVICES=; calls --hash dgemm 200 >second; "
          "calls --hash --each --fresh --count 2 dgemm 201 >own; "
          "unset CUDA_VISIBLE_DEVICES; calls --hash --each --fresh --count 2 dgemm 201 >others'");
    EXPECT_TEXT(shell("cmp first second && cat first"), "gpu ");
    cr_assert_eq(occurrences(shell("cmp own others && cat own"), "no_device "), 2);
}

Test(equal_bits, a_rank_with_another_model_uses_the_first_ranks_gpu)
{
    use_simulator("", "MODE=auto MIN_SIZE=0 DEVICE=sim:2");
    const char *second = "CUDA_VISIBLE_DEVICES=1 BLASMUX_REPORT=second calls dgemm 200'; "
                         "grep -oh 'GPU-0.' second/*; rm -r second";
    const char *first = "blasmux run -- sh -c 'CUDA_VISIBLE_DEVICES=0 calls dgemm 200";
    EXPECT_TEXT(shell("%s; %s", first, second), "GPU-01");
    EXPECT_TEXT(shell("%s; BLASMUX_SIM=$BLASMUX_SIM,memory=2G %s", first, second), "GPU-00");
}

/* One node's GPU is so loaded that the estimates would leave it. */
Test(equal_bits, two_nodes_agree_by_the_rule)
{
    use_simulator("", BY_ESTIMATES);
    load_allow("");
    const char *rank =
        "OMPI_COMM_WORLD_SIZE=2 OMPI_COMM_WORLD_LOCAL_SIZE=1 OMPI_MCA_orte_num_nodes=2 "
        "calls --hash --each --fresh --count 6 zgemm 250";
    struct text loaded = text_copy(shell("touch load; %s", rank));
    cr_assert_eq(occurrences(loaded.chars, "gpu "), 6, "%s", loaded.chars);
    cr_assert_str_eq(shell("BLASMUX_SIM=machine=other%d BLASMUX_IDLE_EXIT=1s %s", getpid(), rank),
                     loaded.chars);
}

Test(equal_bits, the_rule_decides_wherever_the_table_may_not_reach_every_rank)
{
    use_simulator("memory=8G", "MODE=auto");
    static const char *const launches[] = {
        "OMPI_COMM_WORLD_SIZE=2 OMPI_COMM_WORLD_LOCAL_SIZE=1", "PALS_RANKID=3",
        "PMI_SIZE=2 PMI_RANK=0",
        /* The other rank may be in a container of its own. */
        "OMPI_COMM_WORLD_SIZE=2 OMPI_COMM_WORLD_LOCAL_SIZE=2 OMPI_COMM_WORLD_RANK=0"};
    for (int i = 0; i < LENGTH(launches); i++)
        EXPECT_TEXT(shell("%s blasmux explain dgemm 2000", launches[i]), "GPU: by the rule");
    cr_assert_null(strstr(shell("blasmux explain dgemm 2000"), "by the rule"));
}

/* The second rank has loaded the library, but makes no large call until the first has ended.
 * However the ranks end, their shared segment is freed. */
Test(equal_bits, a_launchs_table_outlasts_a_rank_and_leaves_nothing)
{
    use_simulator("", "MODE=auto MIN_SIZE=100");
    /* The kernel may free a segment a moment after its last process has ended. */
    const char *output = shell(
        "unshare --ipc --map-root-user bash -c 'left() { for i in $(seq 500); do n=$(($(wc -l "
        "</proc/sysvipc/shm) - 1)); [ $n = $1 ] && break; sleep 0.02; done; echo $n; }; "
        "export OMPI_COMM_WORLD_SIZE=2 OMPI_COMM_WORLD_LOCAL_SIZE=2 PMIX_NAMESPACE=one "
        "OMPI_COMM_WORLD_RANK=1; calls --hold dgemm 1 >ready & "
        "until [ -s ready ]; do sleep 0.02; done; "
        "OMPI_COMM_WORLD_RANK=0 CUDA_VISIBLE_DEVICES= calls dgemm 200; calls dgemm 200; "
        "PMIX_NAMESPACE=other calls dgemm 200; left 1; kill -9 $!; wait; left 0; "
        "blasmux stop >/dev/null' 2>/dev/null");
    cr_assert_str_eq(output, "no_device\nno_device\ngpu\n1\n0\n", "%s", output);
}

static void child_call(bool sees_gpu, const char *route)
{
    pid_t child = fork();
    if (!child) {
        if (!sees_gpu)
            setenv("CUDA_VISIBLE_DEVICES", "", true);
        _exit(spec_run((struct spec){"dgemm", 90, 90, 90}) ||
              strcmp(blasmux_last_route(), route) != 0);
    }
    spawned_must_succeed(child);
}

/* The parent has made no call when it forks. */
Test(equal_bits, a_parent_and_its_children_share_a_table)
{
    use_settings("MODE=auto MIN_SIZE=0");
    child_call(false, "no_device");
    child_call(true, "no_device");
    expect_route(spec_run((struct spec){"dgemm", 90, 90, 90}), "no_device");
    expect_route(spec_run((struct spec){"dgemm", 90, 90, 90, .seed = 5}), "gpu");
}

/* The estimates would keep those products on the CPU, which is faster than this loaded GPU. */
Test(equal_bits, the_products_inside_a_cpus_eigenproblem_follow_the_rule)
{
    use_simulator("", "MODE=auto MAX_WAIT=0");
    load_allow("no_solver");
    struct text unloaded = text_copy(shell("eigen 800"));
    EXPECT_TEXT(unloaded.chars, "unsupported ");
    double products = report_number("gpu_calls");
    cr_assert_gt(products, 0);
    cr_assert_str_eq(shell("rm -r reports; touch load; eigen 800"), unloaded.chars);
    cr_assert_eq(report_number("gpu_calls"), products);
}

/* Only the first server has the fault, so a retry on the second would succeed. */
Test(equal_bits, a_result_that_has_failed_its_check_is_not_sought_again)
{
    use_simulator("", "MODE=auto MIN_SIZE=100000,gesv=0");
    const char *routes =
        shell("blasmux run -- sh -c 'BLASMUX_SIM=$BLASMUX_SIM,fault=corrupt@2 calls dgesv 30; "
              "blasmux stop >/dev/null; calls dgesv 30; calls dgesv 31' 2>summary");
    cr_assert_str_eq(routes, "inaccurate\ninaccurate\ngpu\n");
}

/* While the load lasts, the other program also holds all the memory. */
Test(equal_bits, a_call_that_must_follow_waits_for_another_programs_memory)
{
    use_simulator("", "MODE=auto MIN_SIZE=0 LOG=info,log");
    load_allow("free=1K");
    const char *output =
        shell("blasmux run -- sh -c 'calls --hash dgemm 200 >first; blasmux stop; touch load; "
              "calls dgemm 201 >new; calls --hash dgemm 200 >second & "
              "until grep -q \"again after no_memory\" log || [ -s second ]; do sleep 0.02; done; "
              "rm load; wait' "
              ">/dev/null 2>&1; cmp first second && cat first new");
    cr_assert(strstr(output, "gpu ") && strstr(output, "\nno_memory\n"), "%s", output);
}

Test(equal_bits, memory_that_never_comes_is_waited_for_only_once)
{
    use_simulator("free=1K", "MODE=repeatable MIN_SIZE=0 TIMEOUT=200ms LOG=info,log");
    for (int size = 90; size > 80; size--)
        expect_route(spec_run((struct spec){"dgemm", size, size, size}), "no_memory");
    const char *log = shell("cat log");
    cr_assert(occurrences(log, "again after no_memory") == 1 && strstr(log, "warning: dgemm fell"),
              "%s", log);
}

Test(equal_bits, a_gpu_that_is_lost_for_good_brings_a_warning)
{
    use_simulator("", "MODE=auto MIN_SIZE=0");
    const char *output = shell(
        "blasmux run -- sh -c 'calls dgemm 200; blasmux stop >/dev/null; export "
        "BLASMUX_SIM=$BLASMUX_SIM,fault=kill@1; calls dgemm 201; echo next; calls dgemm 200'");
    EXPECT_TEXT(output, "gpu\nserver_died\nnext\n");
    EXPECT_TEXT(output, "warning: dgemm fell back to the CPU: the server ended");
}
