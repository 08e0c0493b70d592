/* A program's long strided copies are shared among the copy threads, and its other copies are
 * not. */
#include "tests/support/fixture.h"

SUITE(strided_copies);

#define SHARED "strided copies are shared among"

Test(strided_copies, every_type_convention_and_direction_is_right)
{
    use_settings("THREADS=3 LOG=debug");
    const char *output = shell("copies check 1");
    EXPECT_TEXT(output, "dgemm: gpu");
    /* Six of the eight pairs of increments can be shared. An interrupt may cut a series short. */
    cr_assert_geq(occurrences(output, SHARED " 3 threads"), 8 * 5, "%s", output);
}

Test(strided_copies, callers_on_several_threads_are_right)
{
    use_settings("THREADS=4 LOG=debug");
    EXPECT_TEXT(shell("copies check 4"), SHARED);
}

Test(strided_copies, a_helper_does_a_part_and_one_that_stalls_ends_the_sharing)
{
    use_settings("THREADS=2 LOG=debug");
    EXPECT_TEXT(shell("copies helped 2>log"), "right");
    EXPECT_TEXT(shell("grep 'strided copies' log | tail -1"), "sharing strided copies has lost");
}

Test(strided_copies, vectors_that_overlap_stay_with_the_cpu_library)
{
    use_settings("THREADS=3 LOG=debug");
    const char *output = shell("copies overlap");
    EXPECT_TEXT(output, "dgemm: gpu");
    cr_assert_null(strstr(output, SHARED), "%s", output);
}

Test(strided_copies, only_a_series_starts_threads_and_only_in_a_process_that_offloads)
{
    use_settings("THREADS=3");
    EXPECT_TEXT(shell("copies threads"),
                "dgemm: gpu\nshort and contiguous: 0\nwith pauses: 0\na series: 2\n");
    EXPECT_TEXT(shell("BLASMUX_MODE=auto copies threads"), "a series: 0\n");
    EXPECT_TEXT(shell("BLASMUX_DEVICE=none copies threads"), "a series: 0\n");
    EXPECT_TEXT(shell("BLASMUX_THREADS=1 copies threads"), "a series: 0\n");
}
