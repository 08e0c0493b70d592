/* Equal bits from cuBLAS itself when a call is disturbed. equal_bits.c has the same cases for the
 * simulated GPU, which cannot show which kernels cuBLAS picks. */
#include <dlfcn.h>

#include "base/sizes.h"
#include "server/device/modules.h"
#include "tests/support/fixture.h"

static void real_gpu_open(void)
{
    fixture_open();
    if (!gpu_is_real())
        cr_skip_test("it takes a GPU");
}

TestSuite(real_gpu, .init = real_gpu_open, .fini = fixture_close, .timeout = 300);

/* Starts a server that dies at that kernel, counted from the end of its calibration, or never if
 * `kernel` is 0. */
static pid_t server_start_dying_at(int kernel)
{
    shell("rm -f kernels log");
    pid_t server = spawn(
        "KERNELS_FILE=$PWD/kernels FATAL_KERNEL=%d LD_PRELOAD=$HELP/libfatal.so blasmuxd", kernel);
    EVENTUALLY(server_number("pid") == server);
    shell("blasmux explain dgemm 999; touch kernels");
    return server;
}

/* Kills the server two thirds through the command's kernels, and requires the same output as
 * without that. Returns the bytes that the next server downloads, as a share of an undisturbed
 * server's. */
static double server_kill_during(const char *command)
{
    pid_t server = server_start_dying_at(0);
    char *undisturbed = strdup(shell("%s", command));
    cr_assert(undisturbed && strstr(undisturbed, "gpu "), "%s: %s", command, undisturbed);
    double whole_bytes = server_number("download_bytes");
    int kernels = occurrences(shell("cat kernels"), ".");
    spawned_kill(server);

    server = server_start_dying_at(kernels * 2 / 3);
    cr_expect_str_eq(shell("%s", command), undisturbed, "%s", command);
    spawned_kill(server);
    EXPECT_TEXT(shell("cat log"), "again after server_died");
    double share = server_number("download_bytes") / whole_bytes;
    shell("blasmux stop");
    free(undisturbed);
    return share;
}

#define MANY_TILES "MODE=auto MIN_SIZE=0 GPU_MEMORY=16M PINNED_MEMORY=4M LOG=info,log"

static void remainder_expect(const char *const commands[2])
{
    use_settings(MANY_TILES);
    for (int i = 0; i < 2; i++) {
        double share = server_kill_during(commands[i]);
        cr_expect(share > 0 && share < 0.95, "%s: the next server sent %g of it", commands[i],
                  share);
    }
}

Test(real_gpu, the_next_server_finishes_a_product_with_the_same_bits)
{
    remainder_expect((const char *[]){"calls --hash dgemm 1501", "calls --hash cher2k 1501"});
}

Test(real_gpu, the_next_server_finishes_a_trsm_on_either_side)
{
    remainder_expect(
        (const char *[]){"calls --hash dtrsm 1501", "calls --hash --right dtrsm 1501"});
}

Test(real_gpu, the_next_server_finishes_a_trmm_on_either_side)
{
    remainder_expect(
        (const char *[]){"calls --hash ctrmm 1501", "calls --hash --right ctrmm 1501"});
}

Test(real_gpu, a_pooled_call_is_made_again_with_the_same_bits)
{
    use_settings(MANY_TILES " SCALAPACK=always");
    const char *job = "mpirun --allow-run-as-root --oversubscribe --bind-to none --timeout 200 "
                      "--mca orte_tmpdir_base $PWD -n 4 layouts grids=whole cornered=1 size=1200 "
                      "route=digest only=";
    for (int i = 0; i < 2; i++) {
        char command[512];
        snprintf(command, sizeof command, "%s%s | sort", job, i ? "pdgemm" : "pdtrsm");
        cr_expect_eq(server_kill_during(command), 1, "%s", command);
    }
}

/* The engine frees memory while solvers work, and may not wait for them. */
Test(real_gpu, memory_is_taken_and_freed_beside_a_long_kernel)
{
    enum { ORDER = 8192, PRODUCTS = 50 };
    void *module = dlopen(shell("printf %%s $LIB/blasmux/" CUDA_MODULE), RTLD_NOW);
    const struct device *cuda = module ? dlsym(module, "device_cuda") : NULL;
    cr_assert(cuda && cuda->open(&(struct gpu){.index = 0}, 1) == 0);
    struct matrix input = {cuda->allocate(INT64_C(8) * ORDER * ORDER), ORDER};
    struct matrix output = {cuda->allocate(INT64_C(8) * ORDER * ORDER), ORDER};
    char *older = cuda->allocate(GIB);
    cr_assert(input.data && output.data && older);
    struct call product = {OP_GEMM,
                           F64,
                           .trans_a = 'N',
                           .trans_b = 'N',
                           .m = ORDER,
                           .n = ORDER,
                           .k = ORDER,
                           .alpha = {1, 0},
                           .matrix = {input, input, output}};
    for (int i = 0; i < PRODUCTS; i++)
        cr_assert_eq(cuda->run(STREAM_COMPUTE, &product, false), 0);
    cr_assert_eq(cuda->mark(STREAM_COMPUTE, 1), 0);
    cuda->release(older, GIB);
    char *newer = cuda->allocate(2 * GIB);
    cr_assert(newer);
    cuda->release(newer, 2 * GIB);
    cr_expect_eq(cuda->marked(STREAM_COMPUTE), 0, "the kernels have ended");
    EVENTUALLY(cuda->marked(STREAM_COMPUTE) == 1);
}

/* Grid Engine sets such a limit. CUDA's stream-ordered allocator would need several times as much
 * address space. */
Test(real_gpu, a_server_works_under_a_limit_on_address_space)
{
    use_settings("STREAMS=8");
    cr_assert_str_eq(shell("ulimit -v $((24 << 20)); calls dsyevd 300"), "gpu\n");
}

/* These take the whole card, so make test-gpu runs them when the other tests have ended. */
static void full_card_open(void)
{
    real_gpu_open();
    if (!getenv("TEST_ALONE"))
        cr_skip_test("it takes the GPU for itself");
}

TestSuite(full_card, .init = full_card_open, .fini = fixture_close, .timeout = 300);

static pid_t hog_start(int left_mib)
{
    pid_t hog = spawn("hog %d >held", left_mib);
    EVENTUALLY(*shell("cat held 2>/dev/null; true"));
    return hog;
}

/* Each call's operands take over 240 MiB, and 160 MiB are left. Alone, a call is refused its grant
 * and asks for less. Together, the calls also wait for each other. The small calls before them make
 * cuBLAS load its kernels while there is memory for them. */
Test(full_card, calls_give_the_same_bits_in_the_memory_that_another_program_leaves)
{
    use_settings("MODE=repeatable MIN_SIZE=0 GPU_MEMORY=2G");
    const char *calls = "'dgemm 3300' 'dtrsm 4000' 'dsyrk 4000' '--right dtrmm 4000'";
    char *expected = strdup(shell("for call in %s; do calls --hash $call & done | sort", calls));
    cr_assert(expected && occurrences(expected, "gpu ") == 4, "%s", expected);
    shell("blasmux stop; for routine in dgemm dtrsm dsyrk dtrmm; do calls $routine 600; done");
    pid_t hog = hog_start(160);
    cr_expect_str_eq(shell("for call in %s; do calls --hash $call; done | sort", calls), expected);
    cr_expect_str_eq(shell("for call in %s; do calls --hash $call & done | sort", calls), expected);
    cr_expect_lt(server_number("device_bytes"), 200 * MIB);
    spawned_kill(hog);
    free(expected);
}

Test(full_card, a_call_that_must_follow_waits_until_the_other_program_lets_go)
{
    use_settings("MODE=repeatable MIN_SIZE=0 LOG=info,log");
    char *expected = strdup(shell("calls --hash dgemm 1500; blasmux stop >/dev/null"));
    cr_assert(expected && strstr(expected, "gpu "), "%s", expected);
    shell("calls dgemm 9");
    EVENTUALLY(server_number("device_bytes") == 0); /* or the call would fit in a cached block */
    pid_t hog = hog_start(0);
    pid_t caller = spawn("calls --hash dgemm 1500 >result");
    EVENTUALLY(*shell("cat result 2>/dev/null; grep 'again after no_memory' log; true"));
    spawned_kill(hog);
    spawned_must_succeed(caller);
    EXPECT_TEXT(shell("cat log"), "again after no_memory");
    cr_assert_str_eq(shell("cat result"), expected);
    free(expected);
}
