/* The parts that are pure functions: settings, reasons and the copy loops. */
#include "base/clock.h"
#include "base/sizes.h"
#include "client/copy/column.h"
#include "protocol/reason.h"
#include "settings/settings.h"
#include "tests/support/fixture.h"

SUITE(units);

static const struct settings *parsed(const char *entry, bool privileged)
{
    static struct settings settings;
    settings_parse(&settings, (char *[]){(char *)entry, NULL}, privileged);
    return &settings;
}

Test(units, settings_take_any_case_spaces_and_units)
{
    cr_expect_eq(parsed("BLASMUX_MODE= GpU ", false)->mode, MODE_GPU);
    cr_expect_eq(parsed("BLASMUX_MODE=", false)->mode, MODE_AUTO);
    cr_expect_eq(parsed("BLASMUX_GPU_MEMORY=1.5GiB", false)->gpu_memory_bytes, 1536 * MIB);
    cr_expect_eq(parsed("BLASMUX_MAX_WAIT=50MS", false)->max_wait_ns, 50 * MILLISECOND);
    cr_expect_str_eq(parsed("SLURM_JOB_ID=4711", false)->scope, "4711");
    const struct settings *s = parsed("BLASMUX_MIN_SIZE=zgemm=128, 256,TRSM=1024", false);
    cr_expect(s->min_size[ROUTINE_GEMM][C64] == 128 && s->min_size[ROUTINE_GEMM][F64] == 256 &&
              s->min_size[ROUTINE_TRSM][F32] == 1024);
}

Test(units, a_bad_value_gets_one_warning)
{
    static const char *const bad[] = {
        "MODE=fast",  "STREAMS=0",        "GPU_MEMORY=99999999999999999999G",
        "TIMEOUT=-1", "MIN_SIZE=dhemm=3", "DEVICE=sim:65",
        "LOG=loud"};
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++) {
        const char *output = shell("BLASMUX_MODE=cpu BLASMUX_%s calls --count 3 dgemm 8", bad[i]);
        cr_expect(occurrences(output, "warning") == 1 && strstr(output, "it takes") &&
                      strstr(output, "Using"),
                  "%s", output);
    }
    EXPECT_TEXT(shell("BLASMUX_MODE=cpu BLASMUX_MINSIZE=3 calls dgemm 8"),
                "did you mean BLASMUX_MIN_SIZE?");
}

Test(units, a_privileged_program_takes_no_path)
{
    cr_expect_str_not_empty(parsed("BLASMUX_CPU_BLAS=/tmp/x.so", false)->cpu_blas);
    cr_expect_str_empty(parsed("BLASMUX_CPU_BLAS=/tmp/x.so", true)->cpu_blas);
    cr_expect_str_empty(parsed("BLASMUX_LOG=info,/tmp/x", true)->log_file);
    cr_expect_str_empty(parsed("BLASMUX_REPORT=/tmp/x", true)->report);
    cr_expect_str_empty(parsed("BLASMUX_TRACE=/tmp/x", true)->trace);
}

Test(units, every_width_of_vector_gives_the_same_bits)
{
    enum { PITCH = 300, BYTES = 4 * PITCH * 8 };
    static double from[4 * PITCH];
    static double to[2][4 * PITCH];
    unsigned seed = 1;
    for (int turn = 0; turn < 600; turn++) {
        for (int i = 0; i < 4 * PITCH; i++) {
            from[i] = random_below(&seed, 1000) / 7.0;
            to[0][i] = to[1][i] = random_below(&seed, 1000) / 3.0;
        }
        struct columns columns = {
            NULL,       (char *)from, 8L * random_below(&seed, 280), 8L * (PITCH - 9),
            8L * PITCH, 1 + turn % 4};
        unsigned offset = random_below(&seed, 8);
        for (int i = 0; i < 2; i++) {
            columns.to = (char *)(to[i] + offset);
            columns.vectors = i ? random_below(&seed, column_vectors() + 1) : VECTORS_PLAIN;
            if (turn % 3)
                columns_update(&columns, F64, (struct scalar){0.3, 0});
            else
                columns_stream(&columns);
        }
        cr_assert_arr_eq(to[0], to[1], BYTES);
    }
}

Test(units, the_largest_code_is_the_reason_of_highest_precedence)
{
    for (enum reason one = 0; one < REASON_COUNT; one++) {
        cr_assert_eq(reason_decode(reason_encode(one)), one);
        cr_assert_eq(reason_encode(one) > 0, one != REASON_NONE);
        for (enum reason other = 0; other < REASON_COUNT; other++)
            if (reason_rows[one].precedence > reason_rows[other].precedence)
                cr_assert_gt(reason_encode(one), reason_encode(other));
    }
}
