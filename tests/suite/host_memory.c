/* A job that fits in its host memory without blasmux also fits with it. */
#include "base/sizes.h"
#include "client/host/free_memory.h"
#include "tests/support/fixture.h"

SUITE(host_memory);

Test(host_memory, free_memory_is_the_least_that_any_cgroup_leaves)
{
    shell("mkdir -p proc/self sys/fs/cgroup/{job/step,memory/job}; "
          "echo 'MemAvailable: 8192 kB' >proc/meminfo");
    cr_assert_eq(free_memory_bytes("."), 8 * MIB);
    shell("echo 0::/job/step >proc/self/cgroup; cd sys/fs/cgroup/job; echo max >step/memory.max; "
          "echo 5000 >memory.max; echo 3000 >memory.current; "
          "printf 'active_file 900\\ninactive_file 500\\n' >memory.stat");
    cr_assert_eq(free_memory_bytes("."), 2500);
    shell("echo 4:memory:/outside/the/container >proc/self/cgroup; cd sys/fs/cgroup/memory; "
          "echo 7000 >memory.limit_in_bytes; echo 1000 >memory.usage_in_bytes");
    cr_assert_eq(free_memory_bytes("."), 6000);
    shell("echo 9000 >sys/fs/cgroup/memory/memory.usage_in_bytes");
    cr_assert_eq(free_memory_bytes("."), 0);
}

Test(host_memory, without_overcommit_what_is_mapped_counts_too)
{
    shell("mkdir -p proc/sys/vm; echo 0 >proc/sys/vm/overcommit_memory; printf 'MemAvailable: "
          "8192 kB\\nCommitLimit: 9000 kB\\nCommitted_AS: 8000 kB\\n' >proc/meminfo");
    cr_assert_eq(free_memory_bytes("."), 8 * MIB);
    shell("echo 2 >proc/sys/vm/overcommit_memory");
    cr_assert_eq(free_memory_bytes("."), 1000 * KIB);
}

/* was_free makes free_memory_take's step one huge page. The first round finds all of it still free,
 * and the second only a third. */
Test(host_memory, taking_pages_stops_when_others_take_them_too)
{
    const int64_t was_free = 2 * HUGE_PAGE_BYTES * sysconf(_SC_NPROCESSORS_ONLN);
    static char pages[4 * HUGE_PAGE_BYTES];
    for (int part = 1; part <= 3; part += 2) {
        shell("mkdir -p proc; echo 'MemAvailable: %ld kB' >proc/meminfo", was_free / part / KIB);
        memset(pages, 1, sizeof pages);
        cr_assert_eq(free_memory_take(".", pages, sizeof pages, was_free), part == 1);
        cr_assert(pages[0] == 0 && pages[2 * HUGE_PAGE_BYTES] == (part == 1 ? 0 : 1));
    }
}

Test(host_memory, a_server_starts_only_where_it_fits_and_is_the_first_to_be_killed)
{
    use_settings("STREAMS=1");
    cr_assert_str_eq(shell("%s calls dgemm 9", with_free_memory(300)), "no_memory\n");
    cr_assert(!server_is_running());
    cr_assert_str_eq(shell("%s calls dgemm 9", with_free_memory(4000)), "gpu\n");
    cr_assert_str_eq(shell("cat /proc/%d/oom_score_adj", (int)server_number("pid")), "1000\n");
}

Test(host_memory, staging_shrinks_with_the_free_memory)
{
    const int cases[][2] = {{4000, 64}, {600, 16}, {100, 2}};
    use_settings("THREADS=4");
    server_start_last();
    for (int i = 0; i < LENGTH(cases); i++) {
        EVENTUALLY(server_number("channels") == 0);
        pid_t holder = spawn("%s calls --hold dgemm 9 >route%d", with_free_memory(cases[i][0]), i);
        EVENTUALLY(*shell("cat route%d 2>/dev/null; true", i));
        cr_expect_eq(server_number("pinned_bytes"), cases[i][1] * MIB);
        spawned_kill(holder);
    }
}

#ifndef __SANITIZE_ADDRESS__ /* which keeps memory of its own for what is touched */
static void vectors_expect(const char *variables, int free_mib, const char *outcome)
{
    cr_expect_str_eq(shell("%s %s host vectors 2>log", variables, with_free_memory(free_mib)),
                     outcome, "%s with %d MiB", variables, free_mib);
}

Test(host_memory, a_result_is_copied_only_in_place_and_if_it_fits)
{
    use_settings("PINNED_MEMORY=4M");
    server_start_last();
    vectors_expect("JOB=S", 400, "gpu level\n");
    vectors_expect("JOB=O", 400, "gpu grown\n");
    vectors_expect("JOB=O OMPI_COMM_WORLD_SIZE=8 OMPI_COMM_WORLD_LOCAL_SIZE=8", 400,
                   "no_memory level\n");
}

Test(host_memory, our_threads_map_no_malloc_arena)
{
    use_settings("THREADS=2");
    cr_assert_eq(occurrences(shell("timeout 60 host background"), "<heap nr="), 1);
}
#endif
