/* blasmux_malloc, whose memory the server reads in place, without packing. */
#include <errno.h>
#include <signal.h>
#include <sys/wait.h>

#include "tests/support/fixture.h"

SUITE(allocator);

/* Operand i comes from blasmux_malloc if bit i of `which` is set. */
static struct spec in_place(struct spec spec, unsigned which)
{
    for (int i = 0; i < 3; i++)
        spec.allocate[i] = which >> i & 1 ? blasmux_malloc : NULL;
    spec.release = blasmux_free;
    return spec;
}

Test(allocator, inputs_are_read_where_they_lie)
{
    use_settings("TRACE=trace.json");
    struct problem problem;
    problem_make(&problem, in_place((struct spec){"dgemm", 900, 800, 700, 1, .padding = 5}, 7));
    problem_call(&problem);
    expect_route(problem_check(&problem), "gpu");
    const char *trace = shell("cat trace.json");
    cr_assert(strstr(trace, "\"name\":\"upload\"") && strstr(trace, "\"name\":\"unpack\""));
    cr_assert_null(strstr(trace, "\"name\":\"pack\""));
    cr_assert_eq(server_number("region_bytes"),
                 (double)(problem.operands[0].bytes + problem.operands[1].bytes));
    problem_free(&problem);
    EVENTUALLY(server_number("region_bytes") == 0);
}

/* Makes a checked call on the GPU, and says whether the server had to pin its inputs. */
static bool cube_is_read_in_place(int edge)
{
    struct problem problem;
    EVENTUALLY(!server_is_running() || server_number("region_bytes") == 0);
    problem_make(&problem, in_place((struct spec){"dgemm", edge, edge, edge}, 7));
    problem_call(&problem);
    expect_route(problem_check(&problem), "gpu");
    bool pinned = server_number("region_bytes") > 0;
    problem_free(&problem);
    return pinned;
}

Test(allocator, in_a_crowd_only_large_calls_are_read_in_place)
{
    use_settings("STREAMS=4");
    cr_assert(cube_is_read_in_place(300));
    pid_t crowd = spawn("calls --forever --threads 10 dgemm 16");
    EVENTUALLY(server_number("channels") > 10);
    /* A thread that waits long for a core briefly stops counting as an active client, so retry. */
    bool in_place_so_far = true;
    for (int i = 0; i < 20 && in_place_so_far; i++)
        in_place_so_far = cube_is_read_in_place(300);
    bool large_in_place = cube_is_read_in_place(700);
    spawned_kill(crowd);
    cr_assert(!in_place_so_far && large_in_place);
}

Test(allocator, every_routine_mixed_with_other_memory)
{
    use_settings("GPU_MEMORY=4M");
    unsigned seed = 1;
    for (int i = 0; i < LEVEL_3_ROUTINES; i++) {
        struct spec spec = spec_draw(level_3_routines[i], 200, &seed);
        spec.m += 300;
        spec.n += 300;
        spec.k += 300;
        expect_route(spec_run(in_place(spec, 1 + random_below(&seed, 7))), "gpu");
    }
}

Test(allocator, it_outlives_a_server)
{
    use_settings("STREAMS=1");
    struct problem problem;
    problem_make(&problem, in_place((struct spec){"dtrsm", 400, 400}, 7));
    for (int i = 0; i < 2; i++) {
        problem_call(&problem);
        expect_route(problem_check(&problem), "gpu");
        cr_assert_gt(server_number("region_bytes"), 0);
        kill((pid_t)server_number("pid"), SIGKILL);
        EVENTUALLY(!server_is_running());
    }
    problem_free(&problem);
}

Test(allocator, what_cannot_be_pinned_is_copied)
{
    use_simulator("pinnable=17M", "THREADS=1");
    expect_route(spec_run(in_place((struct spec){"dgemm", 600, 600, 600}, 7)), "gpu");
}

Test(allocator, it_is_ordinary_memory_without_a_gpu)
{
    use_settings("DEVICE=auto");
    setenv("CUDA_VISIBLE_DEVICES", "", true);
    expect_route(spec_run(in_place((struct spec){"dgemm", 300, 300, 300}, 7)), "no_device");
}

Test(allocator, a_child_of_fork_has_its_own_copy)
{
    use_settings("STREAMS=1");
    shell("host fork_allocator");
    cr_assert_eq(report_number("gpu_calls"), 3);
}

Test(allocator, sizes_and_counts_at_the_edges)
{
    enum { MANY = 400 };
    char *blocks[MANY];
    for (size_t i = 0; i < MANY; i++) {
        size_t bytes = i < 8 ? i : (1 << 18) + i;
        blocks[i] = blasmux_malloc(bytes);
        cr_assert(blocks[i] && (uintptr_t)blocks[i] % 64 == 0);
        if (bytes)
            blocks[i][bytes - 1] = 1;
    }
    for (int i = 0; i < MANY; i++)
        blasmux_free(blocks[i]);
    blasmux_free(NULL);
    cr_assert_null(blasmux_malloc(SIZE_MAX / 2));
    cr_assert_eq(errno, ENOMEM);
}
