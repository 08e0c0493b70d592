/* The blasmux command. */
#include <signal.h>
#include <string.h>

#include "base/sizes.h"
#include "tests/support/fixture.h"

SUITE(command);

#define MPIRUN \
    "ASAN_OPTIONS=$ASAN_OPTIONS:detect_leaks=0 mpirun --allow-run-as-root --oversubscribe"

Test(command, help_version_and_mistakes)
{
    EXPECT_TEXT(shell("blasmux --help"), "blasmux doctor");
    EXPECT_TEXT(shell("blasmux --version; blasmuxd --version"),
                "blasmux " BLASMUX_VERSION "\nblasmuxd " BLASMUX_VERSION);
    EXPECT_TEXT(shell_expecting(2, "blasmux stauts"), "did you mean status?");
    EXPECT_TEXT(shell_expecting(2, "blasmux run --mode fast true"), "it takes auto, cpu");
    EXPECT_TEXT(shell_expecting(2, "blasmux explain dgemm 1 2"), "takes 3 dimensions");
    EXPECT_TEXT(shell_expecting(2, "blasmux explain daxpy 1"), "not a routine");
}

Test(command, a_program_is_not_taken_for_a_command_or_a_value)
{
    cr_assert_str_eq(shell("blasmux version"), "blasmux " BLASMUX_VERSION "\n");
    shell("cp /bin/true program");
    static const char *const cases[][2] = {
        {"./program 1", "use: blasmux run ./program"},
        {"mpirun -n 2 ./program", "use: blasmux run mpirun"},
        {"--mode gpu ./program", "as in: blasmux run --mode"},
        {"run --trace mpirun ./program", "--trace needs a value, and \"mpirun\" is a program"},
        {"run --report ./program true", "write --report=./program"},
        {"run --trace -- ./program", "\"--\" is an option"}};
    for (int i = 0; i < LENGTH(cases); i++)
        EXPECT_TEXT(shell_expecting(2, "blasmux %s", cases[i][0]), cases[i][1]);
}

Test(command, every_table_is_also_json_and_text_stays_text)
{
    use_settings("STREAMS=1");
    shell("export BLASMUX_SCOPE=$'\"\\\\ $(x)/\\xff'$$; ln -s $HELP/calls $'a\"\\n\\xfe'; ./a* "
          "dgemm 9; python3 -m json.tool reports/* && "
          "for command in status 'top --interval 10ms' topo config doctor 'explain ztrsm 500 600' "
          "'report reports' stop; do "
          "blasmux $command --json | python3 -m json.tool || exit; done");
    cr_assert_eq(report_number("gpu_calls"), 1);
}

#ifndef __SANITIZE_ADDRESS__ /* which must come first in every program that is given the preload \
                              */
Test(command, run_gives_one_summary_outside_and_inside_mpirun)
{
    const char *forms[] = {
        "blasmux run -- env " MPIRUN " -n 3 calls dgemm 50",
        MPIRUN " -n 3 blasmux run calls dgemm 50",
        "blasmux run mpirun --allow-run-as-root --oversubscribe -x HOME -n 3 calls dgemm 50"};
    for (int i = 0; i < 3; i++) {
        const char *output = shell("unset BLASMUX_REPORT; %s && ls -A", forms[i]);
        cr_expect(occurrences(output, "blasmux: ") == 1 && strstr(output, "3 calls on the GPU") &&
                      !strstr(output, ".blasmux-run"),
                  "%s", output);
    }
    EXPECT_TEXT(shell("blasmux run mpirun --allow-run-as-root --oversubscribe -n 1 calls dgemm 9 : "
                      "-n 2 true"),
                "2 of 3 ranks left no report");
}

Test(command, a_switch_may_stand_alone)
{
    shell("cp /bin/true own");
    static const char *const cases[][2] = {
        {"--tf32", "on"},
        {"--tf32 off", "off"},
        {"--tf32=no", "no"},
        {"--tf32 true --log info --scope=test --job own", "true"},
        {"--tf32 --", "on"}};
    for (int i = 0; i < LENGTH(cases); i++) {
        const char *value =
            shell("blasmux run %s sh -c 'printf $BLASMUX_TF32' 2>/dev/null", cases[i][0]);
        cr_expect_str_eq(value, cases[i][1], "%s", cases[i][0]);
    }
    EXPECT_TEXT(shell("blasmux explain --lapack off --tf32 dgesv 900"), "LAPACK is off");
}

/* First the reader of the summary closes its pipe early. Then a process outlives the run. */
Test(command, run_leaves_no_directory_behind)
{
    cr_assert_str_eq(
        shell("unset BLASMUX_REPORT; blasmux run sh -c 'calls dgemm 9; yes' 2>&1 | head -1; ls -A"),
        "gpu\n");
    cr_assert_str_eq(shell("unset BLASMUX_REPORT; blasmux run sh -c 'calls --hold dgemm 9 >route "
                           "2>&1 & echo $! >pid; "
                           "until [ -s route ]; do sleep 0.02; done' 2>/dev/null; touch release; "
                           "while grep -qs '^State:.[^Z]' /proc/$(cat pid)/status; do sleep 0.02; "
                           "done; cat route; ls -A"),
                     "gpu\npid\nrelease\nroute\n");
}

Test(command, run_passes_on_status_and_signals)
{
    EXPECT_TEXT(shell_expecting(7, "blasmux run sh -c 'exit 7'"), "no call was reported");
    EXPECT_TEXT(shell_expecting(127, "blasmux run no-such-program"), "cannot run no-such-program");
    EXPECT_TEXT(shell("BLASMUX_REPORT=stdout blasmux run true"), "no report is kept");
    shell_expecting(128 + SIGUSR1, "blasmux run sh -c 'kill -USR1 $$'");
    pid_t runner = spawn("blasmux run calls --hold dgemm 9 >route 2>summary");
    EVENTUALLY(*shell("cat route 2>/dev/null; true"));
    kill(runner, SIGTERM);
    spawned_must_succeed(runner);
    EXPECT_TEXT(shell("cat summary"), "1 call on the GPU");
}
#endif

Test(command, explain_gives_any_calls_size)
{
    EXPECT_TEXT(shell("blasmux explain --mode cpu dgesdd 16000 2000"), "Its size is 6073:");
    EXPECT_TEXT(shell("blasmux explain --json dgemm 100 100 100"), "\"size\": 100,");
}

Test(command, report_explains_and_survives_a_bad_file)
{
    use_settings("MODE=gpu DEVICE=auto");
    shell("export CUDA_VISIBLE_DEVICES=; calls dgemm 300; calls --count 2 dgemm 300; head -c 400 "
          "$(ls reports/* | head -1) >cut; mv cut reports/cut.json");
    const char *output = shell_expecting(1, "blasmux report reports");
    EXPECT_TEXT(output, "cut.json is left out");
    EXPECT_TEXT(output, "its 2 processes");
    EXPECT_TEXT(output, "3 calls on the CPU");
    EXPECT_TEXT(output, "To change it, run on a node with a GPU");
    EXPECT_TEXT(shell("BLASMUX_MODE=cpu BLASMUX_REPORT=/proc/x calls dgemm 9"),
                "so here is the report");
}

Test(command, report_says_which_large_calls_it_counts)
{
    use_settings("MODE=auto MIN_SIZE=1000");
    EXPECT_TEXT(shell("calls dgemm 300; blasmux report --full reports"),
                "300x300x300   cpu   small");
    cr_assert_eq(report_number("offloadable_ns"), 0);
    EXPECT_TEXT(shell("BLASMUX_MODE=cpu calls dgemm 300; blasmux report --full reports"),
                "300x300x300   cpu   disabled");
    cr_assert_gt(report_number("offloadable_ns"), 0);
}

Test(command, a_trace_does_not_spoil_another_file)
{
    EXPECT_TEXT(
        shell("echo precious >notes; BLASMUX_TRACE=notes calls --count 2 dgemm 9; cat notes"),
        "other than a blasmux trace\ngpu\nprecious\n");
}

Test(command, doctor_tells_how_a_program_reaches_blas)
{
    EXPECT_TEXT(shell("blasmux doctor calls"), "already uses blasmux");
    shell("echo 'void dgemm_(void); int main(void) { dgemm_(); }' >a.c; echo 'void dgemm_(void) "
          "{}' >b.c; "
          "cc a.c -lopenblas -o shared && cc a.c b.c -o inside && cc -static a.c b.c -o static");
    EXPECT_TEXT(shell("blasmux doctor ./shared"), "a preload sees its calls");
    EXPECT_TEXT(shell_expecting(1, "blasmux doctor ./inside"), "has a BLAS linked into it");
    EXPECT_TEXT(shell_expecting(1, "blasmux doctor ./static"), "is linked statically");
    EXPECT_TEXT(shell_expecting(1, "CUDA_VISIBLE_DEVICES= blasmux doctor"), "What to do");
}

Test(command, an_empty_result_names_the_other_scopes)
{
    use_settings("STREAMS=1");
    char scope[32];
    snprintf(scope, sizeof scope, "%s",
             shell("calls dgemm 9 >/dev/null; printf %%s $BLASMUX_SCOPE"));
    EXPECT_TEXT(shell("BLASMUX_SCOPE=empty blasmux status"), scope);
    EXPECT_TEXT(shell("BLASMUX_SCOPE=empty blasmux status --all"), scope);
    EXPECT_TEXT(shell("blasmux stop"), "stopped");
    EXPECT_TEXT(shell("blasmux status --json"), "{\"servers\": []");
}

Test(command, config_gives_sources_and_the_reference_page)
{
    EXPECT_TEXT(shell("BLASMUX_SCOPE= SLURM_JOB_ID=77 blasmux config --json"),
                "\"value\": \"77\", \"source\": \"SLURM_JOB_ID\"");
    cr_assert_str_empty(shell("blasmux config --reference | diff - $ROOT/docs/settings.md"));
}

Test(command, a_small_result_counts_as_traffic)
{
    use_settings("STREAMS=1");
    shell("calls --count 3 dgemm 100");
    cr_assert_eq(server_number("download_bytes"), 3 * 100 * 100 * sizeof(double));
}
