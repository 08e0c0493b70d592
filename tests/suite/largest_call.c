/* Each row of a report has the dimensions of its largest call, as the caller gave them. */
#include <pthread.h>

#include "base/sizes.h"
#include "client/report/largest_call.h"
#include "tests/suite/mpi_jobs.h"

SUITE(largest_call);

#ifdef __SANITIZE_ADDRESS__
#define LINKED "-fsanitize=address,undefined"
#else
#define LINKED ""
#endif

/* Runs the statements on the CPU. In them, a, b and c are matrices, and I(n) is an integer's
 * address. */
static void statements_run(const char *statements)
{
    use_settings("MODE=cpu");
    shell("cat >program.c <<'END'\n"
          "#include <unistd.h>\n#define I(n) &(int){n}\n"
          "double a[9999], b[9999], c[9999], work[99999]; int pivots[999], info;\n"
          "int main() { for (int i = 0; i < 9999; i++) a[i] = b[i] = i * i %% 1009; %s }\n"
          "END\n"
          "cc -w -std=gnu11 -Wno-implicit-function-declaration -c program.c && cc " LINKED
          " program.o -L$LIB -Wl,-rpath,$LIB -lblasmux -o program && ./program",
          statements);
}

static const char *table_print(const char *places)
{
    return shell("blasmux report --full %s | tr -s ' '", places);
}

Test(largest_call, each_kind_of_routine_shows_its_callers_dimensions)
{
    statements_run(
        "cblas_dgemm(102, 111, 111, 30, 20, 10, 1., a, 99, b, 99, 0., c, 99);"
        "cblas_dgemm(101, 111, 111, 70, 50, 60, 1., a, 99, b, 99, 0., c, 99);"
        "cblas_dtrsm(101, 141, 121, 111, 132, 7, 50, 1., a, 99, c, 99);"
        "cblas_dsyrk(101, 121, 111, 20, 70, 1., a, 99, 0., c, 99);"
        "dgesv_(I(41), I(3), a, I(99), pivots, c, I(99), &info);"
        "dgels_(\"N\", I(80), I(21), I(2), a, I(99), c, I(99), work, I(99999), &info, 1L);"
        "dormqr_(\"L\", \"N\", I(80), I(30), I(21), a, I(99), b, c, I(99), work, I(99999), &info,"
        "        1L, 1L);"
        "dgesdd_(\"N\", I(90), I(12), b, I(99), c, a, I(99), a, I(99), work, I(99999), pivots,"
        "        &info, 1L);"
        "dsyev_(\"N\", \"L\", I(52), b, I(99), c, work, I(99999), &info, 1L, 1L);"
        "cblas_dgemv(101, 111, 8, 9000, 1., work, 9000, b, 1, 0., c, 1);");
    static const char *const rows[] = {
        "dgemm 30x20x10 ",     "dgemm 70x50x60 ",     "dtrsm 7x50 ",      "dsyrk 20x70 ",
        "dgesv 41x41, 3 rhs ", "dgels 80x21, 2 rhs ", "dormqr 80x30x21 ", "dgesdd 90x12 ",
        "dsyev 52x52 ",        "dgemv 8x9000 "};
    shell("blasmux report --json reports >merged");
    for (int i = 0; i < LENGTH(rows); i++) {
        EXPECT_TEXT(table_print("reports"), rows[i]);
        EXPECT_TEXT(table_print("merged"), rows[i]);
    }
    EXPECT_TEXT(shell("cat merged"), "\"dimensions\": [41, 41], \"right_hand_sides\": 3,");
}

/* All four products are in the row of size 32, and the second process leaves only its counts. */
Test(largest_call, the_most_multiply_adds_win_in_a_process_and_among_reports)
{
#define GEMM(dimensions) "cblas_dgemm(102, 111, 111, " dimensions ", 1., a, 99, b, 99, 0., c, 99);"
    statements_run(GEMM("90, 40, 10") GEMM("40, 41, 42") GEMM("10, 40, 99"));
    EXPECT_TEXT(table_print("reports"), "\ndgemm 40x41x42 cpu disabled 3 ");
    statements_run(GEMM("50, 39, 38") "_exit(0);");
    EXPECT_TEXT(table_print("reports"), "\ndgemm 50x39x38 cpu disabled 4 ");
    EXPECT_TEXT(shell("blasmux report --json reports"),
                "\"dimensions\": [50, 39, 38], \"right_hand_sides\": 0, \"largest_work\": 74100}");
}

/* By the time of the second product, the thread counts in rows of its own. */
Test(largest_call, small_calls_give_the_dimensions_of_their_samples)
{
    statements_run("for (int i = 0; i < 9999; i++) " GEMM("1, 1, 1") GEMM("4, 5, 6"));
    EXPECT_TEXT(table_print("reports"), "\ndgemm 4x5x6 cpu disabled 1 ");
}

static void layouts_open(void)
{
    job_open("layouts");
}

TestSuite(largest_pooled_call, .init = layouts_open, .fini = fixture_close, .timeout = 300);

/* The program picks each dimension from 256 to 265. */
Test(largest_pooled_call, it_has_the_global_dimensions)
{
    job_run(2, "grids=whole size=256 only=psgemm,pspotrf");
    shell("blasmux report --full reports | tr -s ' ' >table; cat table; d='2(5[6-9]|6[0-5])'; "
          "grep -qE \"^psgemm ${d}x${d}x$d gpu \" table && grep -qE \"^pspotrf ($d)x\\1 gpu \" "
          "table");
}

Test(largest_call, an_earlier_releases_rows_show_their_size)
{
    const char *table = table_print("$ROOT/tests/compat/0.1.0-4463449/killed.counts");
    EXPECT_TEXT(table, "\ndgetrs size 8+ cpu disabled 25 ");
    EXPECT_TEXT(table, "as large as an NxNxN product");
    EXPECT_TEXT(table_print("$ROOT/tests/compat/0.1.0/reports"), "\ndgemm size 16+ gpu 1 ");
}

Test(largest_call, a_report_with_impossible_dimensions_is_left_out)
{
    static const char *const lists[] = {"1, 2, 3, 4", "0, 5", "-1", "1e10, 2"};
    for (int i = 0; i < LENGTH(lists); i++) {
        shell("rm -rf reports; calls dgemm 9; sed -i 's/9, 9, 9/%s/' reports/*", lists[i]);
        EXPECT_TEXT(shell_expecting(1, "blasmux report reports"), "not a whole");
    }
}

enum { WRITERS = 4, LAST_ROWS = 400000 };

static struct largest_record shared;
static _Atomic int64_t next_rows;

static void *matrices_note(void *unused)
{
    for (int64_t m; (m = ++next_rows) <= LAST_ROWS;)
        largest_note_matrix(&shared, m, 3 * m);
    return unused;
}

Test(largest_call, racing_threads_never_mix_their_dimensions)
{
    pthread_t writers[WRITERS];
    for (int i = 0; i < WRITERS; i++)
        pthread_create(&writers[i], NULL, matrices_note, NULL);
    int64_t mixtures = 0;
    while (next_rows < LAST_ROWS) {
        struct largest_call seen = largest_read(&shared);
        mixtures += seen.dimensions[1] != 3 * seen.dimensions[0];
    }
    for (int i = 0; i < WRITERS; i++)
        pthread_join(writers[i], NULL);
    struct largest_call last = largest_read(&shared);
    cr_assert_eq(mixtures, 0);
    cr_assert(last.dimensions[0] == LAST_ROWS && last.dimensions[1] == INT64_C(3) * LAST_ROWS);
}

Test(largest_call, a_record_whose_writer_was_killed_midway_shows_no_call)
{
    struct largest_record torn = {0};
    largest_note_matrix(&torn, 10, 20);
    largest_note_matrix(&shared, 30, 40);
    torn.words[0] = shared.words[0];
    cr_assert_eq(largest_read(&torn).dimensions[0], 0);
}
