/* The two commands that serve the Python package. tests/python has the package's own tests. */
#include "tests/support/fixture.h"

SUITE(attach);

Test(attach, it_gives_a_host_its_variables_and_clears_up_when_the_pipe_closes)
{
    use_settings("IDLE_EXIT=1s");
    EXPECT_TEXT(
        shell("unset BLASMUX_REPORT; mkfifo pipe; exec 7<>pipe; blasmux python-attach <pipe 7>&- "
              "2>errors "
              "| tr '\\0' '\\n' "
              ">variables; test -d $(sed -n s/^BLASMUX_REPORT=//p variables); cat variables"),
        "/libblasmux_preload.so.0\n");
    EVENTUALLY(!*shell("ls -d $(sed -n s/^BLASMUX_REPORT=//p variables) 2>/dev/null; true"));
    cr_assert_str_eq(shell("head -1 variables; grep -c ^BLASMUX_JOB=run- variables; cat errors"),
                     "\n1\n");
}

/* As for somebody who has installed the wheel without its extra. */
Test(attach, it_says_once_that_a_gpu_has_no_cublas)
{
    use_settings("IDLE_EXIT=1s");
    const char *said =
        shell(". $ROOT/tests/support/cuda_stubs.sh; stubs_make; mkdir -p \"$own/lib\"; touch "
              "\"$own/lib/libblasmux_preload.so.0\" said; "
              "{ timeout 60 sh -c 'until test -s said; do sleep 0.1; done'; sleep 1.2; } | "
              "STUB_GPUS=1 \"$own/bin/blasmux\" python-attach 2>said | cat >/dev/null; cat said");
    EXPECT_TEXT(said, "every call will run on the CPU: the server cannot load cuBLAS");
    cr_assert_eq(occurrences(said, "\n"), 1, "%s", said);
}

#define REPORT(pid, rows)                                                                          \
    "echo '{\"pid\": " #pid ", \"start_ns\": 1000, \"wall_ns\": 9000, \"routines\": [" rows "]}' " \
    ">reports/" #pid ".json; "
#define ROW(routine, reason, calls)                                                             \
    "{\"routine\": \"" #routine "\", \"size\": 512, \"where\": \"cpu\", \"reason\": \"" #reason \
    "\", \"calls\": " #calls "}"

/* Runs the commands inside a profile, and returns its summary. */
static const char *block_summary(const char *before, const char *inside)
{
    return shell(
        "mkdir -p reports; mkfifo end summary; %s exec 7<>end 8<>summary; "
        "blasmux python-profile --json reports <end >summary 7>&- 8>&-; exec 9<summary 8>&-; "
        "%s echo >&7; cat <&9",
        before, inside);
}

/* A process's first calls get another reason once it is known that there is no GPU. */
Test(attach, a_profile_subtracts_each_processes_earlier_calls)
{
    const char *summary = block_summary(REPORT(1, ROW(dgemm, starting, 2) "," ROW(dgesv, busy, 10))
                                            REPORT(2, ROW(dgemm, small, 40)),
                                        REPORT(1, ROW(dgemm, no_device, 5) "," ROW(dgesv, busy, 10))
                                            REPORT(3, ROW(dgemm, small, 7)));
    EXPECT_TEXT(summary, "\"reasons\": {\"small\": 7, \"no_device\": 3}");
    cr_assert_eq(json_number(summary, "processes"), 2);
}

#define GEMM_ROW(calls, flops, edge)                                                 \
    "{\"routine\": \"dgemm\", \"size\": 512, \"where\": \"gpu\", \"calls\": " #calls \
    ", \"flops\": " #flops ", \"dimensions\": [" #edge ", " #edge ", " #edge         \
    "], \"largest_work\": " #edge "}"

#define GEMV_ROW(calls, order)                                                                   \
    "{\"routine\": \"dgemv\", \"order\": 1024, \"where\": \"cpu\", \"reason\": \"not_taken\", "  \
    "\"calls\": " #calls ", \"dimensions\": [" #order ", " #order "], \"largest_work\": " #order \
    "}"

/* The block repeats the earlier call, makes a smaller one, or makes a larger one. */
Test(attach, a_profile_does_not_show_an_earlier_calls_dimensions)
{
    static const char *const cases[][2] = {
        {REPORT(1, GEMM_ROW(2, 2000, 900)), "[900, 900, 900]"},
        {REPORT(1, GEMM_ROW(2, 1500, 900)), "\"dimensions\": []"},
        {REPORT(1, GEMM_ROW(2, 2400, 999)), "[999, 999, 999]"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        EXPECT_TEXT(block_summary(REPORT(1, GEMM_ROW(1, 1000, 900)), cases[i][0]), cases[i][1]);
        shell("rm end summary");
    }
    EXPECT_TEXT(block_summary(REPORT(1, GEMV_ROW(1, 2000)), REPORT(1, GEMV_ROW(2, 2000))),
                "\"dimensions\": []");
    shell("rm end summary");
    EXPECT_TEXT(block_summary(REPORT(1, GEMV_ROW(1, 1500)), REPORT(1, GEMV_ROW(2, 2000))),
                "[2000, 2000]");
}

/* On such a file system the counts are not mapped, and short calls reach the file only now and
 * then. */
Test(attach, a_flush_brings_the_counts_up_to_date_on_a_network_file_system)
{
    use_settings("MODE=cpu");
    shell("printf '#include <sys/vfs.h>\\nint fstatfs(int fd, struct statfs *s) "
          "{ s->f_type = 0x6969; return 0; }\\n"
          "int main() { double a[4] = {0}; int i; for (i = 0; i < 5000; i++) "
          "cblas_dgemm(102, 111, 111, 1, 1, 1, 1., a, 1, a, 1, 0., a + 1, 1); "
          "blasmux_report_flush(); _exit(0); }' | "
          "cc -w -std=gnu89 -rdynamic -x c - -L$LIB -Wl,-rpath,$LIB -lblasmux -o flusher && "
          "ASAN_OPTIONS=$ASAN_OPTIONS:verify_asan_link_order=0 ./flusher");
    cr_assert_eq(report_number("cpu_calls"), 5000);
}
