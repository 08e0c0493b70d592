/* With a report, every small call is counted in its own row, and only a sample is timed. */
#include "base/sizes.h"
#include "tests/support/fixture.h"

SUITE(small_calls);

enum { CALLS = 40000, KINDS = 6 };

/* The rows that tiny.c makes, with their calls in each turn of its loop. */
static const struct {
    const char *routine;
    int size;
    const char *reason;
    double calls, flops_each;
} rows[] = {{"dgemm", 4, "small", 1, 128},     {"dgemm", 2, "small", 1, 96},
            {"sgemm", 8, "small", 1, 1024},    {"dsyrk", 4, "small", 1, 512},
            {"dgetrs", 4, "small", 0.75, 128}, {"dgetrs", 8, "small", 0.25, 1024},
            {"dsyrk", 1, "small", 0.5, 8},     {"dsyrk", 1, "disabled", 0.5, 8}};

static void rows_expect(double turns)
{
    const char *report = shell("blasmux report --json reports");
    cr_assert_eq(json_number(report, "cpu_calls"), KINDS * turns);
    for (int i = 0; i < LENGTH(rows); i++) {
        char opening[128];
        snprintf(opening, sizeof opening,
                 "\"%s\", \"size\": %d, \"where\": \"cpu\", \"reason\": \"%s\"", rows[i].routine,
                 rows[i].size, rows[i].reason);
        const char *row = strstr(report, opening);
        cr_assert(row, "%s is not in %s", opening, report);
        cr_expect_eq(json_number(row, "calls"), rows[i].calls * turns, "%s", opening);
        cr_expect_eq(json_number(row, "flops"), rows[i].calls * turns * rows[i].flops_each, "%s",
                     opening);
        cr_expect_geq(json_number(row, "ns"), json_number(row, "calls") / 2, "%s", opening);
    }
}

Test(small_calls, the_counts_are_exact_and_few_calls_read_the_clock)
{
    use_settings("MODE=auto");
    const char *output = shell("tiny %d 3 1 exit", CALLS);
    cr_assert_eq(json_number(output, "counter"), 3 * KINDS * CALLS);
    /* Timing every call of even the rarest kind would read the clock more often than this. */
    cr_assert_lt(json_number(output, "readings"), 2 * CALLS, "%s", output);
    rows_expect(3 * CALLS);
}

Test(small_calls, they_outlast_a_signal)
{
    use_settings("MODE=auto");
    shell_expecting(137, "tiny %d 2 1 kill", CALLS);
    rows_expect(2 * CALLS);
}

Test(small_calls, a_child_of_fork_has_its_own)
{
    use_settings("MODE=auto");
    shell("tiny %d 1 1 fork", CALLS);
    rows_expect(2 * CALLS);
}

Test(small_calls, new_threads_take_over_the_rows_of_those_that_have_ended)
{
    use_settings("MODE=auto");
    shell_expecting(137, "tiny 200 3 100 kill");
    rows_expect(200 * 3 * 100);
    shell("test $(cat reports/.*.counts | wc -c) -le 65536");
}

/* The threads do nothing else, so without a limit their times would add up to several runs. */
Test(small_calls, their_estimated_time_stays_within_the_run)
{
    use_settings("MODE=auto");
    const char *report = shell("tiny %d 8 1 exit >/dev/null; cat reports/*.json", CALLS);
    double own_ns = 0;
    for (const char *row = report; (row = strstr(row + 1, "\"routine\""));)
        own_ns += json_number(row, "own_ns");
    cr_assert(own_ns > 0 && own_ns <= json_number(report, "wall_ns"), "%s", report);
}
