/* Where calls go. To make a simulated GPU the faster side, the CPU library is netlib's. */
#include "tests/support/fixture.h"

SUITE(routing);

#define SLOW_CPU "MODE=auto CPU_BLAS=%s", netlib_blas()

/* Each call has new elements, or the job's table would send it the same way as the last. */
static void call_make(void)
{
    static unsigned seed;
    cr_assert_null(spec_run((struct spec){"zgemm", 160, 160, 160, .seed = ++seed}));
}

static void route_await(const char *route)
{
    int calls = 0;
    do
        call_make();
    while (strcmp(blasmux_last_route(), route) != 0 && ++calls < 5000);
    cr_assert_lt(calls, 5000, "never \"%s\", last \"%s\"", route, blasmux_last_route());
}

Test(routing, min_size_is_the_edge_of_an_equal_cube)
{
    use_settings("MODE=auto MIN_SIZE=40,trsm=80,zgemm=10");
    const struct {
        struct spec spec;
        bool offloaded;
    } rows[] = {{{"dgemm", 40, 40, 40}, true},  {{"dgemm", 40, 40, 39}, false},
                {{"dgemm", 640, 10, 10}, true}, {{"zgemm", 10, 10, 10}, true},
                {{"dsyrk", 0, 40, 79}, false},  {{"dsyrk", 0, 40, 80}, true},
                {{"strsm", 100, 100}, false},   {{"strsm", 101, 101}, true}};
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        int64_t before = blasmux_counter("gpu_calls");
        cr_assert_null(spec_run(rows[i].spec));
        cr_expect_eq(blasmux_counter("gpu_calls") - before, rows[i].offloaded, "row %zu", i);
    }
    cr_assert(blasmux_counter("small") == 3 && blasmux_counter("nonsense") == -1);
}

Test(routing, weak_double_precision_is_judged_rightly)
{
    use_simulator("f64=200", SLOW_CPU);
    EXPECT_TEXT(shell("blasmux explain --json sgemm 2000"), "\"route\": \"gpu\"");
    EXPECT_TEXT(shell("blasmux explain --json dgemm 2000 2000 256"), "\"reason\": \"slower\"");
    shell("calls --fresh --count 20 dgemm 200");
    cr_assert_leq(report_number("gpu_calls"), 3);
}

Test(routing, it_leaves_a_loaded_gpu_and_comes_back)
{
    use_simulator("", SLOW_CPU);
    setenv("BLASMUX_SIM", shell("printf machine=m%d,load=$PWD/load", getpid()), true);
    route_await("starting");
    route_await("gpu");
    shell("touch load");
    route_await("busy");
    int64_t before = blasmux_counter("gpu_calls");
    for (int i = 0; i < 50; i++)
        call_make();
    cr_assert_leq(blasmux_counter("gpu_calls") - before, 10);
    shell("rm load");
    route_await("gpu");
}

/* If the server's smallest calibration kernel were timed with its wait behind another program's
 * kernel of 50 ms, it would show less than 0.1 GF/s. */
Test(routing, a_gpu_that_is_loaded_at_the_start_is_not_taken_for_a_slow_one)
{
    use_simulator("", "STREAMS=1");
    setenv("BLASMUX_SIM", shell("touch load; printf machine=m%d,load=$PWD/load", getpid()), true);
    cr_assert_str_eq(shell("calls dgemm 9"), "gpu\n");
    cr_assert_gt(server_number("f64_flops_per_s"), 0.5e9);
}

/* This checks only the estimate. router.c tests the routes that follow from it. */
Test(routing, ranks_that_fill_the_cores_pay_for_the_server)
{
    use_simulator("link=10G", "MODE=auto THREADS=1");
    const char *command = "blasmux explain --json dgemm 200";
    double alone_ns = json_number(shell("%s", command), "gpu_ns");
    cr_assert_eq(json_number(shell("MPI_LOCALNRANKS=1 %s", command), "gpu_ns"), alone_ns);
    const char *packed = shell("MPI_LOCALNRANKS=$(nproc --all)0 %s", command);
    cr_assert_gt(json_number(packed, "gpu_ns"), alone_ns);
}

/* A first call is decided by the cost model alone, so the machine's speed plays no part. */
Test(routing, only_a_first_call_that_is_worth_it_starts_the_server)
{
    use_settings("MODE=auto");
    cr_assert_str_eq(shell("MPI_LOCALNRANKS=$(nproc --all)00 calls dgemm 200"), "slower\n");
    cr_assert_str_eq(shell("calls dgemm 200"), "starting\n");
    cr_assert(!server_is_running());
    cr_assert_str_neq(shell("blasmux run -- calls dgemm 200 2>summary"), "starting\n");
    cr_assert(server_is_running());
    cr_assert_str_neq(shell("blasmux stop >/dev/null; calls dgemm 500"), "starting\n");
    cr_assert(server_is_running());
}

Test(routing, a_rank_with_one_thread_offloads_a_middling_eigenproblem)
{
    use_settings("MODE=auto");
    cr_assert_str_eq(shell("calls dsyevd 200"), "slower\n");
    cr_assert(!server_is_running());
    cr_assert_str_eq(shell("calls zhegvd 200"), "gpu\n");
    cr_assert_str_eq(shell("PMI_SIZE=16 calls zhegvd 200"), "slower\n");
}

Test(routing, a_busy_device_spills_to_the_cpu)
{
    use_simulator("f64=100", "GPU_MEMORY=1M");
    pid_t hog = spawn("calls dgemm 900");
    EVENTUALLY(server_number("flops") > 0);
    cr_assert_str_eq(
        shell("BLASMUX_MODE=auto BLASMUX_MIN_SIZE=8 BLASMUX_MAX_WAIT=1ms calls dgemm 200"),
        "busy\n");
    cr_assert_eq(report_number("busy"), 1);
    spawned_kill(hog);
}

Test(routing, repeatable_gives_the_same_bits_under_load)
{
    use_settings("MODE=repeatable MIN_SIZE=64 GPU_MEMORY=6M");
    char alone[64];
    snprintf(alone, sizeof alone, "%s", shell("calls --hash dgemm 700"));
    EXPECT_TEXT(alone, "gpu ");
    pid_t neighbour = spawn("BLASMUX_MODE=gpu calls --forever --threads 2 sgemm 600");
    cr_assert_eq(occurrences(shell("for threads in 1 2 3; do BLASMUX_THREADS=$threads calls --hash "
                                   "--count 2 dgemm 700 & done; wait"),
                             alone),
                 3);
    spawned_kill(neighbour);
}

/* Among many clients, a result of this size is downloaded, not written to staging by the kernel. */
Test(routing, repeatable_gives_the_same_bits_in_a_crowd)
{
    use_settings("MODE=repeatable MIN_SIZE=64");
    char alone[64];
    snprintf(alone, sizeof alone, "%s", shell("calls --hash dgemm 300"));
    EXPECT_TEXT(alone, "gpu ");
    pid_t crowd = spawn("BLASMUX_MODE=gpu calls --forever --threads 10 dgemm 16");
    EVENTUALLY(server_number("channels") >= 10);
    cr_assert_str_eq(shell("calls --hash dgemm 300"), alone);
    cr_assert_str_eq(shell("BLASMUX_MODE=gpu calls --count 3 dgemm 300"), "gpu\n");
    spawned_kill(crowd);
}

Test(routing, a_thread_sets_its_own_mode)
{
    use_settings("MODE=auto");
    cr_assert_eq(blasmux_set_mode(BLASMUX_MODE_GPU), BLASMUX_MODE_DEFAULT);
    expect_route(spec_run((struct spec){"dgemm", 4, 4, 4}), "gpu");
    cr_assert_eq(blasmux_set_mode((enum blasmux_mode)7), BLASMUX_MODE_INVALID);
    cr_assert_eq(blasmux_set_mode(BLASMUX_MODE_DEFAULT), BLASMUX_MODE_GPU);
    cr_assert_null(spec_run((struct spec){"dgemm", 4, 4, 4}));
    cr_assert(blasmux_counter("small") == 1 && blasmux_counter("gpu_calls") == 1);
    cr_assert_str_eq(blasmux_version(), BLASMUX_VERSION);
}

Test(routing, explain_names_what_decides)
{
    use_simulator("memory=64G", "MODE=auto GPU_MEMORY=64M");
    static const char *const rows[][2] = {
        {"dgemm 100", "CPU: its size, 100, is below the threshold of 160 from which"},
        {"--min-size 2K dgemm 2000", "below the threshold of 2048 that BLASMUX_MIN_SIZE sets"},
        {"--min-size 8 dgemm 9",
         "GPU: its size, 9, reaches the threshold of 8 that BLASMUX_MIN_SIZE"},
        {"dsyevd 200", "CPU: by the rule"},
        {"dsyevd 900", "GPU: by the rule"},
        {"--mode repeatable dsyevd 1023", "threshold of 1290 of repeatable mode"},
        {"--mode repeatable dsyevd 1024", "The estimates play no part"},
        {"--mode gpu dgemm 2", "GPU: BLASMUX_MODE is gpu"},
        {"--mode cpu dgemm 999", "CPU: BLASMUX_MODE is cpu"},
        {"--lapack off dgesv 999", "CPU: BLASMUX_LAPACK is off"},
        {"--mode repeatable dgemm 500", "threshold of 512 of repeatable mode"},
        {"--mode repeatable dgemm 9000 9000 4", "16 flops for each byte moved, and it has 1.0"},
        {"dsyevd 4096", "and the server lends 64 MiB"},
        {"dsyevd 40000", "fixed limit of 1073741824 elements in a matrix, or of 2 GiB"},
        {"--mode gpu dtrsm 70000 1", "fixed limit of 512 KiB"},
        {"--autostart off --scope none-$$ dsyevd 2000", "BLASMUX_AUTOSTART is off"}};
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++)
        EXPECT_TEXT(shell("blasmux explain %s", rows[i][0]), rows[i][1]);
    cr_assert_null(strstr(shell("blasmux explain dsyevd 40000"), "To change it"));
    EXPECT_TEXT(shell("blasmux explain dsyevd 100 | grep -o 'BLASMUX_MIN_SIZE=.*[0-9]' >remedy && "
                      "env $(cat remedy) blasmux explain --json dsyevd 100"),
                "\"route\": \"gpu\"");
    EXPECT_TEXT(shell_expecting(2, "blasmux explain pdgemm 4096"), "depends on the job's grid");
}
