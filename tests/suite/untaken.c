/* Heavy routines that are not taken reach the caller's library as they were called, and a report
 * has the time of the large calls. */
#include "base/sizes.h"
#include "tests/support/fixture.h"

SUITE(untaken);

/* Each row that is not taken, as "routine order calls" on a line of its own. */
static const char *rows_list(void)
{
    return shell(
        "blasmux report --json reports | sed -n 's/.*\"routine\": \"\\(.*\\)\", \"order\": "
        "\\([0-9]*\\),.*not_taken\", \"calls\": \\([0-9]*\\),.*/\\1 \\2 \\3/p'");
}

Test(untaken, one_large_call_of_each_is_counted_and_no_query_or_small_call)
{
    use_settings("MODE=cpu");
    /* The results must be the same without a report, when each name is a bare jump. The last line
     * shows that gges has called its selection function. */
    shell("set -- " UNTAKEN_NAMES "; untaken $* >timed && BLASMUX_REPORT= untaken $* | diff - "
          "timed && tail -1 timed | grep -v ' 0$'");
    char *expected =
        strdup(shell("for name in " UNTAKEN_NAMES "; do case $name in ?gemv) echo $name 256 1;; "
                     "*) echo $name 64 1;; esac; done | LC_ALL=C sort"));
    cr_assert_str_eq(rows_list(), expected);
    free(expected);
    const char *report = shell("blasmux report --json reports");
    double parts_ns = json_number(report, "run_cpu_ns") + json_number(report, "run_not_taken_ns");
    cr_assert(json_number(report, "run_not_taken_ns") > 0 &&
              parts_ns <= json_number(report, "run_ns"));
}

/* A program that calls nothing else leaves a report too, and a merged report keeps the rows. */
Test(untaken, they_are_apart_from_the_calls_that_could_be_offloaded)
{
    shell("untaken dgemv dgemv; blasmux report --json reports >merged; ls reports/*.json; "
          "rm reports/*; mv merged reports/merged.json");
    cr_assert_str_eq(rows_list(), "dgemv 256 2\n");
    cr_assert_eq(report_number("cpu_calls"), 0);
    EXPECT_TEXT(shell("cat reports/merged.json"), "\"routines\": [\n  ]");
}

#ifndef __SANITIZE_ADDRESS__ /* which must come first in every program that is given the preload \
                              */
#define PRELOAD "LD_PRELOAD=$LIB/libblasmux_preload.so.0 "

static void program_build(const char *source, const char *macros, const char *libraries)
{
    FILE *file = fopen("program.c", "we");
    cr_assert(file && fputs(source, file) >= 0 && fclose(file) == 0);
    shell("cc -w -std=gnu11 %s program.c -L. -Wl,-rpath,$PWD %s -o program", macros, libraries);
}

/* netlib's dgesvd and dgeqp3 make large dgemv calls on such a matrix, and its cblas_dgemv makes
 * one. The handler leaves an invalid dgemv and an invalid dgesvd by longjmp. */
Test(untaken, a_call_inside_a_timed_one_is_part_of_that)
{
    use_settings("MODE=cpu");
    program_build(
        "#include <setjmp.h>\n"
        "jmp_buf out; void xerbla_() { longjmp(out, 1); }\n"
        "double a[9000 * 16], x[9000], y[9000], work[99999]; int pivots[16], info;\n"
        "int m = 9000, n = 16, one = 1, lwork = 99999;\n"
        "void fill() { for (int i = 0; i < m * n; i++) a[i] = i * 7919L % 1009; }\n"
        "int main() {\n"
        "  fill(); dgesvd_(\"N\", \"N\", &m, &n, a, &m, x, y, &m, y, &n, work, &lwork, &info, 1L, "
        "1L);\n"
        "  fill(); dgeqp3_(&m, &n, a, &m, pivots, x, work, &lwork, &info);\n"
        "  if (!setjmp(out)) dgemv_(\"N\", &m, &n, x, a, &one, x, &one, x, y, &one, 1L);\n"
        "  if (!setjmp(out)) dgesvd_(\"X\", \"N\", &m, &n, a, &m, x, y, &m, y, &n, work, &lwork, "
        "&info, 1L, 1L);\n"
        "  cblas_dgemv(102, 111, m, n, 1.0, a, m, x, 1, 0.0, y, 1); }\n",
        "", "-l:liblapack.so.3 -l:libblas.so.3");
    shell("LD_LIBRARY_PATH=$SYSLIB/lapack:$(dirname %s) " PRELOAD "./program", netlib_blas());
    cr_assert_str_eq(rows_list(), "dgemv 256 2\ndgeqp3 256 1\n");
    /* Our libblas.so.3 does not see LAPACK's calls, so with it the dgemv calls inside them are
     * counted. */
    shell(
        "rm -r reports; LD_LIBRARY_PATH=$LIB/blasmux:$SYSLIB/lapack BLASMUX_CPU_BLAS=%s ./program",
        netlib_blas());
    const char *row = strstr(shell("blasmux report --json reports"), "\"dgemv\", \"order\": 256");
    cr_assert(row && json_number(row, "calls") > 10);
}

/* The library prints its arguments. The second of the three calls is small. */
Test(untaken, every_family_of_names_gets_its_own_arguments)
{
    static const char *const families[][2] = {
        {"", ""}, {"", "64_"}, {"scipy_", ""}, {"scipy_", "64_"}};
    for (int i = 0; i < LENGTH(families); i++) {
        char names[160];
        snprintf(names, sizeof names, "-DGGES=%sdgges_%s -DGEMV=%scblas_sgemv%s -DINT=%s",
                 families[i][0], families[i][1], families[i][0], families[i][1],
                 *families[i][1] ? "long" : "int");
        shell("cat >own.c <<'END'\n"
              "#include <stdio.h>\n"
              "void GGES(long a, long b, long c, long d, INT *n, long f, long g, long h, long i, "
              "long j, long k, long l,\n"
              "  long m, long o, long p, long q, long r, long s, INT *lwork, long u, long v, long "
              "x, long y, long z)\n"
              "{ printf(\"%%ld %%ld %%d %%ld %%ld %%ld %%ld %%ld\\n\", a, d, (int)*n, s, v, x, y, "
              "z); }\n"
              "void GEMV(int layout, int t, INT m, INT n, float alpha, long a, INT lda, long x, "
              "INT incx, float beta, long y, INT incy)\n"
              "{ printf(\"%%d %%d %%g %%g %%ld %%d\\n\", layout, (int)n, alpha, beta, y, "
              "(int)incy); }\n"
              "END\n"
              "cc -w -shared -fPIC %s own.c -o libown.so",
              names);
        program_build(
            "void GEMV(int, int, INT, INT, float, long, INT, long, INT, float, long, INT);\n"
            "int main() { for (int i = 0; i < 3; i++) { INT n = i == 1 ? 2 : 1024;\n"
            "  GGES(1L, 2L, 3L, 4L, &n, 6L, 7L, 8L, 9L, 10L, 11L, 12L, 13L, 14L, 15L, 16L, 17L, "
            "18L, &n, 20L, 21L, 22L, 23L, 24L);\n"
            "  GEMV(101, 111, 1024, n, 0.5f, 6, 7, 8, 9, 0.25f, 11, 12); } }\n",
            names, "-lown");
        cr_assert_str_empty(shell(
            "rm -rf reports; ./program >plain && grep -qx '1 4 2 18 21 22 23 24' plain && " PRELOAD
            "./program | diff - plain"));
        cr_assert_str_eq(rows_list(), "dgges 1024 2\nsgemv 1024 2\n", "%s", names);
    }
}
#endif
