/* Settings as people type them: each value means what was meant, or is refused. */
#include "settings/settings.h"
#include "base/clock.h"
#include "base/sizes.h"
#include "tests/support/fixture.h"

SUITE(settings);

static const struct settings *parsed(const char *name, const char *value)
{
    static struct settings settings;
    static char entry[256];
    snprintf(entry, sizeof entry, "BLASMUX_%s=%s", name, value);
    settings_parse(&settings, (char *[]){entry, NULL}, false);
    return &settings;
}

static bool is_refused(enum setting_id id, const char *value)
{
    return parsed(settings_table[id].name, value)->refused[id] != NULL;
}

Test(settings, every_size_takes_the_same_suffixes)
{
    static const char *const spellings[] = {"k", "K", " KB", "Ki", "KiB"};
    for (int i = 0; i < LENGTH(spellings); i++) {
        char value[32];
        snprintf(value, sizeof value, "8.5%s", spellings[i]);
        cr_expect_eq(parsed("MIN_SIZE", value)->min_size[ROUTINE_GEMM][F64], 8704, "%s", value);
        snprintf(value, sizeof value, "8192%s", spellings[i]);
        cr_expect_eq(parsed("GPU_MEMORY", value)->gpu_memory_bytes, 8 * MIB, "%s", value);
        cr_expect_eq(parsed("PINNED_MEMORY", value)->pinned_memory_bytes, 8 * MIB, "%s", value);
        cr_expect_eq(parsed("POOL_MEMORY", value)->pool_memory_bytes, 8 * MIB, "%s", value);
    }
    cr_expect(is_refused(SETTING_MIN_SIZE, "2.000") && is_refused(SETTING_GPU_MEMORY, "8000000.5"));
    EXPECT_TEXT(shell("blasmux explain --json --mode auto --min-size 1025 dgemm 1K"), "\"small\"");
    EXPECT_TEXT(shell("blasmux explain --json --mode auto --min-size 1024 dgemm 1K"),
                "\"route\": \"gpu\"");
}

Test(settings, a_comma_for_thousands_is_not_read_as_a_list)
{
    static const char *const bad[] = {"2,000",      "12,500",      "1,000,000",    "256, 512",
                                      "gemm=2,500", "trsm=10,000", "64,gemm=1,024"};
    for (int i = 0; i < LENGTH(bad); i++)
        cr_expect(is_refused(SETTING_MIN_SIZE, bad[i]), "%s", bad[i]);
    const struct settings *list = parsed("MIN_SIZE", "zgemm=128,256");
    cr_expect(list->min_size[ROUTINE_GEMM][C64] == 128 && list->min_size[ROUTINE_GEMM][F64] == 256);
    EXPECT_TEXT(shell("BLASMUX_MIN_SIZE=2,000 calls dgemm 8"), "such as 2000 or 2K");
    EXPECT_TEXT(shell("BLASMUX_MIN_SIZE=gemm=12,500 calls dgemm 8"), "is read as a list");
    cr_expect_eq(settings_warn(parsed("MIN_SIZE", "500,gemm=12"), NULL), 0);
}

Test(settings, every_setting_takes_the_same_words_for_on_and_off)
{
    static const char *const words[2][7] = {{"off", "0", "n", "No", "FALSE", "disabled", "none"},
                                            {"on", "1", "Y", "Yes", "TRUE", "enabled", "enable"}};
    for (int on = 0; on < 2; on++) {
        for (int i = 0; i < LENGTH(words[on]); i++) {
            const char *word = words[on][i];
            for (enum setting_id id = 0; id < SETTING_COUNT; id++)
                if (strstr(settings_table[id].accepted, "off") &&
                    !strstr(settings_table[id].accepted, "never"))
                    cr_expect_not(is_refused(id, word), "%s=%s", settings_table[id].name, word);
            cr_expect_eq(parsed("TF32", word)->tf32, on, "%s", word);
            cr_expect_eq(parsed("SCALAPACK", word)->scalapack, on, "%s", word);
            cr_expect_eq(parsed("MODE", word)->mode, on ? MODE_AUTO : MODE_CPU, "%s", word);
            cr_expect_eq(parsed("LOG", word)->log_level, on ? LOG_INFO : LOG_OFF, "%s", word);
            cr_expect_str_eq(parsed("REPORT", word)->report, on ? "stderr" : "");
            cr_expect_str_eq(basename(parsed("TRACE", word)->trace),
                             on ? "blasmux-trace.json" : "");
            cr_expect_str_empty(parsed("CPU_BLAS", word)->cpu_blas);
        }
    }
    cr_expect(parsed("SIM", "exclusive=Yes")->sim.exclusive);
    cr_expect_not(parsed("SIM", "exclusive,exclusive=0")->sim.exclusive);
}

Test(settings, a_word_is_not_taken_for_a_file_name)
{
    static const char *const bad[] = {"stdout", "-", "auto", "$HOME/out", "\"out\"", "~other/out"};
    for (int i = 0; i < LENGTH(bad); i++)
        cr_expect(is_refused(SETTING_REPORT, bad[i]) && is_refused(SETTING_TRACE, bad[i]), "%s",
                  bad[i]);
    cr_expect(is_refused(SETTING_TRACE, "stderr") && is_refused(SETTING_LOG, "info,stdout"));
    cr_expect_not(is_refused(SETTING_LOG, "info,stderr"));
    cr_expect_str_empty(parsed("LOG", "info,stderr")->log_file);
    cr_expect_str_eq(basename(parsed("REPORT", "./stdout")->report), "stdout");
    setenv("HOME", "/home/me", true);
    cr_expect_str_eq(parsed("LOG", "info,~/Log")->log_file, "/home/me/Log");
}

Test(settings, a_limit_of_time_that_is_off_never_comes)
{
    cr_expect_eq(parsed("TIMEOUT", "Off")->timeout_ns, FOREVER);
    cr_expect_eq(parsed("IDLE_EXIT", "none")->idle_exit_ns, FOREVER);
    cr_expect(is_refused(SETTING_IDLE_EXIT, "0") && is_refused(SETTING_MAX_WAIT, "off"));
    cr_expect_eq(parsed("MAX_WAIT", "0")->max_wait_ns, 0);
}

Test(settings, words_for_no_gpu_and_for_all)
{
    static const char *const lists[][2] = {
        {"all", ""}, {"0 1", "0,1"}, {"1, 0", "1,0"}, {"0", "0"}, {"cuda:1", "1"}};
    for (int i = 0; i < LENGTH(lists); i++) {
        const struct settings *settings = parsed("DEVICE", lists[i][0]);
        cr_expect(settings->origin[SETTING_DEVICE] && !settings->wants_no_gpu, "%s", lists[i][0]);
        cr_expect_str_eq(settings->devices, lists[i][1]);
    }
    cr_expect(is_refused(SETTING_DEVICE, ",") && is_refused(SETTING_DEVICE, "0,none"));
    static const char *const none[] = {"none", "CPU", "-1", "off"};
    for (int i = 0; i < LENGTH(none); i++)
        cr_expect_str_eq(shell("BLASMUX_DEVICE=%s calls dgemm 9", none[i]), "no_device\n");
    EXPECT_TEXT(shell_expecting(1, "blasmux doctor --device cpu"),
                "BLASMUX_DEVICE asks for no GPU");
    /* With no device, a process stays off the GPU even for a call that its job has made there. */
    EXPECT_TEXT(shell("blasmux run --mode auto --min-size 0 sh -c 'calls dgemm 200; "
                      "BLASMUX_DEVICE=none calls dgemm 200' 2>/dev/null"),
                "gpu\nno_device\n");
}

Test(settings, a_size_can_be_given_for_every_routine_that_is_pooled)
{
    char *names = strdup(shell("nm -D --defined-only $LIB/libblasmux_scalapack.so | "
                               "sed -n 's/.* \\(p[sdcz].*\\)_$/\\1=9/p'"));
    cr_assert_gt(occurrences(names, "\n"), 90);
    for (char *rest = names, *entry; (entry = strsep(&rest, "\n")) && *entry;)
        cr_expect_not(is_refused(SETTING_MIN_SIZE, entry), "%s", entry);
    free(names);
    const struct settings *list = parsed("MIN_SIZE", "pdgemm=4,pgemm=3,dgemm=2,potrf=1");
    cr_expect(list->pooled_min_size[ROUTINE_GEMM][F64] == 4 &&
              list->pooled_min_size[ROUTINE_GEMM][F32] == 3 &&
              list->min_size[ROUTINE_GEMM][F64] == 2 && list->min_size[ROUTINE_GEMM][F32] == AUTO &&
              list->pooled_min_size[ROUTINE_POTRF][C32] == 1);
    cr_expect(is_refused(SETTING_MIN_SIZE, "pdaxpy=9") && is_refused(SETTING_MIN_SIZE, "p=9"));
    list = parsed("MIN_SIZE", "cosma_pzgemm=5,ELPA_deigenvectors=6,elpa_generalized_eigenvalues=7");
    cr_expect(list->pooled_min_size[ROUTINE_GEMM][C64] == 5 &&
              list->pooled_min_size[ROUTINE_HEEVD][F64] == 6 &&
              list->pooled_min_size[ROUTINE_HEGVD][C32] == 7 &&
              list->min_size[ROUTINE_HEEVD][F64] == AUTO);
    cr_expect(is_refused(SETTING_MIN_SIZE, "cosma_pdtrsm=9") &&
              is_refused(SETTING_MIN_SIZE, "elpa_=9"));
}

Test(settings, device_memory_can_be_a_share_of_the_gpus)
{
    static const char *const bad[] = {"0%", "101%", "%", "2G%", "-5%"};
    for (int i = 0; i < LENGTH(bad); i++)
        cr_expect(is_refused(SETTING_GPU_MEMORY, bad[i]), "%s", bad[i]);
    use_settings("GPU_MEMORY=50%%");
    cr_assert_str_eq(shell("BLASMUX_GPU_MEMORY='50 %%' calls dgemm 9; calls dgemm 9"),
                     "gpu\ngpu\n");
    double whole_bytes = json_number(shell("blasmux topo --json"), "memory_bytes");
    cr_assert_eq(server_number("device_limit_bytes"), whole_bytes / 2);
    EXPECT_TEXT(shell("BLASMUX_GPU_MEMORY=40%% calls dgemm 9"), "GPU_MEMORY=40%: not applied");
}
