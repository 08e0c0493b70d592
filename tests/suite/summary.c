/* What the summary says. Its figures are checked on reports that the test writes itself. */
#include "base/sizes.h"
#include "client/report/counts.h"
#include "client/report/summary_text.h"
#include "tests/support/fixture.h"

SUITE(summary);

struct row {
    const char *routine;
    int size;
    const char *reason;
    int ms;
    const char *dimensions; /* of the largest call, or NULL */
};

#define ROWS(...) ((const struct row[]){__VA_ARGS__, {0}})

/* Writes one process's report. `members` are further JSON members, each followed by a comma. */
static void report_write(int start_ms, int wall_ms, const char *members, const struct row *rows)
{
    static int pid;
    char path[32];
    shell("mkdir -p reports");
    snprintf(path, sizeof path, "reports/%d.json", ++pid);
    FILE *out = fopen(path, "w");
    cr_assert(out);
    fprintf(out, "{%s \"pid\": %d, \"start_ns\": %de6, \"wall_ns\": %de6, \"routines\": [", members,
            pid, start_ms, wall_ms);
    for (const struct row *row = rows; row->routine; row++)
        fprintf(out,
                "%s{\"routine\": \"%s\", \"%s\": %d, \"where\": \"%s\", \"reason\": \"%s\", "
                "\"calls\": 2, \"ns\": %de6, \"dimensions\": [%s]}",
                row == rows ? "" : ",", row->routine,
                strcmp(row->reason, "not_taken") ? "size" : "order", row->size,
                *row->reason ? "cpu" : "gpu", row->reason, row->ms,
                row->dimensions ? row->dimensions : "");
    fputs("]}", out);
    fclose(out);
}

static const char *summary_take(void)
{
    return shell("blasmux report reports | tr -s ' '; rm -r reports");
}

#define EXPECT_NO_TEXT(text, part) \
    cr_assert_null(strstr(text, part), "\"%s\" is in:\n%s", part, text)

Test(summary, it_opens_with_the_runs_time_in_three_parts)
{
    for (int rank = 0; rank < 2; rank++)
        report_write(1000, 10000, "",
                     ROWS({"dgemm", 512, "", 1000, "600, 600, 600"},
                          {"dgemm", 4096, "", 2000 + 2000 * rank, "9000, 8000, 2000"},
                          {"dtrsm", 8, "small", 1000, "10, 20"}, {"dsymm", 8, "small", 1}));
    cr_assert(report_number("run_ns") == 10e9 && report_number("run_gpu_ns") == 4e9);
    EXPECT_TEXT(shell("blasmux report --full reports"), "dsymm");
    cr_assert_str_eq(
        summary_take(),
        "blasmux: the run took 10 s. On average, its 2 processes spent\n"
        " 4 s 40% in 8 calls on the GPU\n"
        " 1 s 10% in 8 calls on the CPU\n"
        " 5 s 50% in everything else: the program's own work, and routines that are not taken\n\n"
        "routine time share largest call calls GFLOP/s where\n"
        "dgemm 4 s 40% 9000x8000x2000 8 0.0 gpu\n"
        "dtrsm 1 s 10% 10x20 4 0.0 cpu: small\n"
        "1 more with --full\n");
}

Test(summary, it_names_the_routines_that_were_not_taken)
{
    report_write(1, 10000, "",
                 ROWS({"dgemm", 512, "", 1000, "600, 600, 600"},
                      {"dgemv", 2048, "not_taken", 5000, "16000, 1000"},
                      {"zgemv", 256, "not_taken", 800, "300, 300"},
                      {"dgees", 64, "not_taken", 2000, "99, 99"}));
    cr_assert(report_number("run_not_taken_ns") == 7.8e9 && report_number("run_cpu_ns") == 0);
    EXPECT_TEXT(shell("blasmux report --full reports | tr -s ' '"),
                "\ndgees 99x99 cpu not_taken 2 2 s\n");
    cr_assert_str_eq(summary_take(),
                     "blasmux: the run took 10 s\n"
                     " 1 s 10% in 2 calls on the GPU\n"
                     " 0 ns 0% in 0 calls on the CPU\n"
                     " 7.80 s 78% in 6 calls to heavy routines that are not taken\n"
                     " 1.20 s 12% in everything else: the program's own work, and other routines "
                     "that are not taken\n\n"
                     "routine time share largest call calls GFLOP/s where\n"
                     "dgemv 5 s 50% 16000x1000 2 - cpu: not_taken\n"
                     "dgees 2 s 20% 99x99 2 - cpu: not_taken\n"
                     "dgemm 1 s 10% 600x600x600 2 0.0 gpu\n"
                     "zgemv 800 ms 8% 300x300 2 - cpu: not_taken\n\n"
                     "What could save time:\n"
                     "- gemv is not taken, and its calls on matrices at least as large as 256x256 "
                     "took 5.80 s (58%).\n"
                     " To change it, multiply many vectors at once, with gemm. One vector does not "
                     "repay copying the matrix to a GPU.\n");
    report_write(1, 10000, "", ROWS({"dgemm", 512, "not_taken", 1000}));
    EXPECT_TEXT(shell_expecting(1, "blasmux report reports"), "not a whole");
}

/* As when a report of version 0.1.0 is merged with a later one. */
Test(summary, a_smaller_calls_dimensions_do_not_stand_for_a_larger_one_without_any)
{
    report_write(1, 10000, "",
                 ROWS({"dgemm", 512, "", 1000, "600, 600, 600"}, {"dgemm", 4096, "", 1000}));
    EXPECT_TEXT(summary_take(), "\ndgemm 2 s 20% size 4096+ 4 0.0 gpu\n\"size N+\": ");
}

/* The column in which the first `part` after the table's start lies. */
static long column_of(const char *text, const char *part)
{
    const char *at = strstr(strstr(text, "\nroutine"), part);
    cr_assert(at, "\"%s\" is not in:\n%s", part, text);
    return at - (const char *)memrchr(text, '\n', (size_t)(at - text)) - 1;
}

Test(summary, the_table_is_as_wide_as_its_longest_name)
{
    static struct counts counts = {.wall_ns = 1000};
    counts.rows[0] = (struct counts_row){"dgemm", "small", 8, .calls = 1, .own_ns = 100};
    counts.rows[1] =
        (struct counts_row){"elpa_zgeneralized_eigenvectors_", "", 512, 1, 1, .own_ns = 200};
    for (int i = 0; i < 4; i++) {
        bool is_long = i & 1;
        bool full = i & 2;
        counts.row_count = 1 + is_long;
        struct summary summary;
        char text[2000] = "";
        FILE *out = fmemopen(text, sizeof text, "w");
        cr_assert(counts_summarise(&counts, &summary));
        summary_print(&summary, full, out);
        fclose(out);
        free(summary.rows);
        long where = column_of(text, "where");
        cr_assert_eq(where, (is_long ? 31 : 9) + (full ? 16 : 54), "%s", text);
        cr_assert_eq(column_of(text, "cpu"), where, "%s", text);
        if (is_long)
            cr_assert(column_of(text, "gpu") == where &&
                      column_of(text, "elpa_zgeneralized_eigenvectors_ ") == 0);
    }
}

Test(summary, the_runs_time_is_fine_enough_to_compare)
{
    static const struct {
        int ms;
        const char *text;
    } runs[] = {{1089, "took 1.09 s"},
                {9996, "took 10 s"},
                {95240, "took 95.2 s"},
                {7139000, "took 7139 s"}};
    for (int i = 0; i < LENGTH(runs); i++) {
        report_write(1, runs[i].ms, "", ROWS({"dgemm", 512, "", 1}));
        EXPECT_TEXT(summary_take(), runs[i].text);
    }
}

Test(summary, runs_add_up_without_the_gaps_between_them)
{
    static const int starts_ms[] = {90000, 1000, 2000};
    for (int i = 0; i < 3; i++)
        report_write(starts_ms[i], 2000, "", ROWS({"dgemm", 512, "", 1000}));
    cr_assert(report_number("run_ns") == 5e9 && report_number("run_gpu_ns") == 2.5e9);
}

Test(summary, a_first_release_report_stays_within_its_run)
{
    report_write(0, 1000, "",
                 ROWS({"dsyevd", 1024, "no_device", 900}, {"dgemm", 512, "no_device", 380}));
    EXPECT_TEXT(summary_take(), "took 100% of the run");
}

Test(summary, a_nested_call_or_another_threads_counts_once)
{
    use_settings("MODE=cpu");
    static const char *const commands[] = {"calls dsyevd 600",
                                           "calls --threads 4 --count 20 dgemm 300"};
    for (int i = 0; i < 2; i++) {
        shell("rm -rf reports; LD_LIBRARY_PATH=$SYSLIB/lapack:$LD_LIBRARY_PATH %s", commands[i]);
        const char *sums =
            shell("python3 -c 'import json, sys; rows = json.load(sys.stdin)[\"routines\"]; "
                  "print(json.dumps({k: sum(r[k] for r in rows) for k in (\"ns\", \"own_ns\", "
                  "\"calls\")}))' <reports/*");
        double own_ns = json_number(sums, "own_ns");
        cr_assert_gt(json_number(sums, "calls"), 19);
        cr_assert_lt(own_ns, json_number(sums, "ns"), "%s", commands[i]);
        cr_assert_leq(own_ns, report_number("wall_ns"));
        cr_assert(report_number("offloadable_ns") > 0 && report_number("offloadable_ns") <= own_ns);
    }
}

#ifndef __SANITIZE_ADDRESS__ /* which must come first in every program that is given the preload \
                              */
Test(summary, run_times_the_whole_job)
{
    const char *report = shell("blasmux run --json sh -c 'calls dgemm 9; sleep 0.3'");
    cr_assert_geq(json_number(report, "run_ns"), json_number(report, "wall_ns") + 0.29e9);
    EXPECT_TEXT(shell("blasmux run --full calls dgemm 9"), "9x9x9         gpu");
}
#endif

Test(summary, advice_is_the_three_changes_that_could_save_most)
{
    report_write(1, 10000, "",
                 ROWS({"dgemm", 4096, "", 10}, {"dgemm", 256, "slower", 3000},
                      {"dgemm", 8, "small", 2000}, {"dgesv", 8192, "too_large", 500},
                      {"dsyevd", 512, "small", 1000}, {"dsyevd", 256, "small", 500},
                      {"dgemm", 512, "limit", 700}, {"dgemm", 512, "timeout", 300}));
    const char *text = summary_take();
    const char *first = strstr(text, "Up to 1.50 s (15%), small");
    const char *second = strstr(text, "Up to 700 ms (7%), limit");
    const char *third = strstr(text, "Up to 500 ms (5%), too_large");
    cr_assert(first && first < second && second < third && occurrences(text, "Up to") == 3, "%s",
              text);
    EXPECT_TEXT(text, "try BLASMUX_MIN_SIZE=dsyevd=512.");
    EXPECT_TEXT(text, "fewer processes");
}

/* Calls below size 256 had no GPU either, and the first calls had another reason. */
Test(summary, without_a_gpu_the_headline_and_the_advice_give_one_figure)
{
    report_write(1, 10000, "\"gpu_found\": true,",
                 ROWS({"dgemm", 128, "avoided", 2700}, {"dgemm", 512, "avoided", 200},
                      {"dsyevd", 256, "starting", 300}));
    const char *text = summary_take();
    EXPECT_TEXT(text, "took 5% of the run");
    EXPECT_TEXT(text, "Up to 500 ms (5%), avoided");
    cr_assert_eq(occurrences(text, "Up to"), 1, "%s", text);
}

Test(summary, a_scalapack_that_was_not_seen_comes_before_the_gemv_inside_it)
{
    report_write(1, 1000, "\"scalapack\": true,",
                 ROWS({"dgemm", 64, "small", 100}, {"dgemv", 256, "not_taken", 500}));
    EXPECT_TEXT(summary_take(), "could save time:\n- The program has ScaLAPACK");
}

Test(summary, advice_that_would_not_help_is_not_given)
{
    report_write(1, 1000, "\"gpu_found\": true,", ROWS({"dgemm", 512, "starting", 500}));
    EXPECT_TEXT(summary_take(), "start blasmuxd");
    report_write(1, 1000, "", ROWS({"dgemm", 512, "starting", 500}));
    EXPECT_TEXT(summary_take(), "see whether blasmux doctor finds a GPU");
    report_write(1, 1000, "\"gpu_found\": true,",
                 ROWS({"dgemm", 512, "starting", 500}, {"dgemm", 512, "avoided", 9},
                      {"dgesdd", 256, "small", 99}));
    const char *text = summary_take();
    cr_assert(occurrences(text, "Up to") == 1 && strstr(text, "BLASMUX_EXCLUSIVE"), "%s", text);
    report_write(1, 1000, "\"scalapack\": true,", ROWS({"dgemm", 64, "small", 500}));
    EXPECT_TEXT(summary_take(), "blasmux run --scalapack");
    report_write(1, 1000, "\"scalapack\": true, \"can_pool\": true,",
                 ROWS({"dgemm", 64, "small", 500}));
    text = summary_take();
    EXPECT_NO_TEXT(text, "could save");
    report_write(1, 1000, "", ROWS({"pdgemm", 512, "small", 500}, {"dgemm", 512, "starting", 1}));
    text = summary_take();
    EXPECT_NO_TEXT(text, "could save");
}

Test(summary, without_a_gpu_no_call_was_waiting_for_a_server)
{
    use_settings("MODE=auto DEVICE=auto CPU_BLAS=%s", netlib_blas());
    cr_assert_str_eq(
        shell("CUDA_VISIBLE_DEVICES= calls --fresh --forever --until no_device dgemm 200"),
        "no_device\n");
    cr_assert(report_number("starting") == 0 && report_number("no_device") >= 2);
    const char *text = shell("blasmux report --full reports");
    EXPECT_NO_TEXT(text, "blasmuxd");
}
