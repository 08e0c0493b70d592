/* Each caller reaches its own library, whatever else is loaded. The programs are in tests/hosts. */
#include <dlfcn.h>

#include "base/sizes.h"
#include "tests/support/fixture.h"

SUITE(providers);

#define ANY_ORDER "export ASAN_OPTIONS=$ASAN_OPTIONS:verify_asan_link_order=0; "
#define STAND_IN "LD_LIBRARY_PATH=$LIB/blasmux:$LD_LIBRARY_PATH "

static const char *const preloads[] = {"libblasmux.so", "libblasmux_preload.so.0"};

/* Runs the steps of tests/hosts/loader.c without blasmux and under each preload, and expects the
 * same output from all. */
static void steps_agree(const char *variables, const char *steps)
{
    char *alone = strdup(shell("%s loader %s", variables, steps));
    for (int i = 0; i < 2; i++)
        cr_assert_str_eq(shell(ANY_ORDER "%s timeout 60 env LD_PRELOAD=$LIB/%s loader %s",
                               variables, preloads[i], steps),
                         alone, "%s under %s", steps, preloads[i]);
    free(alone);
}

Test(providers, three_conventions_in_any_order)
{
    static const char *const names[] = {"plain", "f2c", "wide"};
    use_settings("MODE=auto MIN_SIZE=32");
    for (int turn = 0; turn < 12; turn++) {
        const char *a = names[turn % 3];
        const char *b = names[(turn % 3 + 1 + turn / 3 % 2) % 3];
        const char *c = names[(turn % 3 + 2 - turn / 3 % 2) % 3];
        const char *load = turn / 6 ? "lazy" : "now";
        char steps[256];
        snprintf(steps, sizeof steps,
                 "%s:%s pointer small %s:%s %s:%s small:%s pointer large misuse "
                 "thread:%s pointer large misuse small:%s pointer large misuse",
                 load, a, load, b, load, c, b, c, a);
        steps_agree("", steps);
    }
    cr_assert_eq(report_number("gpu_calls"), 12 * 2 * 3 * 3);
}

Test(providers, a_wrapper_that_jumps)
{
    use_settings("MODE=cpu");
    steps_agree("", "now:wide jump now:plain jump jump:wide");
    steps_agree("", "lazy:wide lazy:plain jump:wide jump:plain jump:wide");
    steps_agree("", "now:wide now:plain small:plain jump:wide jump:plain");
    steps_agree("", "now:plain now:wide jump:plain jump:wide");
    steps_agree("", "now:bare-wide jump now:bare-plain jump jump:bare-wide");
    steps_agree("", "lazy:bare-wide lazy:bare-plain jump:bare-wide jump:bare-plain");
    steps_agree("", "now:bare-wide now:bare-plain small:bare-plain jump:bare-wide");
    steps_agree("", "now:guarded now:plain small:plain jump:guarded large small pointer");
}

Test(providers, two_threads_make_first_calls_at_once)
{
    use_settings("MODE=cpu");
    steps_agree("", "now:libown-plain now:libown-wide name:bare-plain race:bare-wide");
    steps_agree("JUMPS=1", "now:libown-plain now:libown-wide name:plain race:wide");
}

/* `overtaken` intercepts mutex locks, and a sanitized build also takes locks inside the
 * sanitizer. */
#ifndef __SANITIZE_ADDRESS__
Test(providers, a_first_call_that_another_threads_overtakes)
{
    use_settings("MODE=cpu");
    for (int i = 0; i < 2; i++)
        cr_assert_str_eq(shell("timeout 60 env LD_PRELOAD=$LIB/%s overtaken "
                               "$HELP/hosts/bare-{wide,plain,f2c}.so",
                               preloads[i]),
                         "plain: DGEMM 3\nwide: DGEMM 3\n");
}
#endif

Test(providers, a_library_that_is_known_by_another_name)
{
    steps_agree("", "now:plain now:wide now:alias small large misuse");
    cr_assert_eq(report_number("gpu_calls"), 2 * 5);
}

Test(providers, a_library_that_was_unloaded)
{
    steps_agree("", "now:f2c small large close now:wide small large close now:plain small large");
    cr_assert_eq(report_number("gpu_calls"), 2 * 3 * 5);
}

#ifndef __SANITIZE_ADDRESS__ /* AddressSanitizer supports neither dlmopen nor RTLD_DEEPBIND */
/* The dlmopen lowers the sum of glibc's dlpi_adds and dlpi_subs by as much as the three new objects
 * raise it. So a change in the list of objects cannot be detected by that sum. */
Test(providers, a_plugin_that_is_loaded_after_a_dlmopen)
{
    use_settings("MODE=cpu");
    steps_agree("", "apart:libown-plain now:libown-f2c now:wide misuse small");
}

Test(providers, a_plugin_that_is_bound_deeply_keeps_its_own_library)
{
    use_settings("MODE=cpu");
    steps_agree("", "global:libown-f2c deep:plain misuse");
}
#endif

Test(providers, a_global_library_comes_before_a_plugins_own)
{
    use_settings("MODE=cpu");
    steps_agree("", "global:libown-f2c now:plain misuse");
    steps_agree("", "now:libown-f2c now:plain misuse");
    steps_agree("ON_THREAD=1", "global:libown-f2c now:plain misuse");
    steps_agree("", "global:libown-f2c lazy:plain misuse");
    steps_agree("", "now:plain global:libown-f2c misuse:plain");
    EXPECT_TEXT(shell("loader global:libown-f2c now:plain misuse"), "f2c: DGEMM 3");
}

/* After a late dlopen, libblasmux.so stands for the default BLAS only for callers that ask for it.
 * A plugin that has its own library keeps that. */
Test(providers, blasmux_is_opened_late_and_globally)
{
    static const char *const cases[][2] = {
        {"now:libown-f2c", "now:wide small large misuse lazy:f2c jump small misuse"},
        {"lazy:wide", "jump:wide small large misuse"},
        {"lazy:wide", "now:relinked small jump:wide small misuse"},
        {"now:libown-f2c", "now:bare-wide small large misuse"}};
    for (int turn = 0; turn < 2 * LENGTH(cases); turn++) {
        const char *const *steps = cases[turn / 2];
        const char *output = shell("rm -rf reports; loader %s global:$LIB/%s %s", steps[0],
                                   preloads[turn % 2], steps[1]);
        cr_assert_str_eq(output, turn < 2 ? "wide: DGEMM 3\nf2c: DGEMM 3\n" : "wide: DGEMM 3\n",
                         "%s %s: %s", preloads[turn % 2], steps[1], output);
        cr_assert_gt(report_number("gpu_calls"), 0);
    }
}

Test(providers, a_plugin_with_no_library_takes_a_global_one_that_comes_later)
{
    use_settings("MODE=cpu");
    steps_agree("", "now:libown-wide lazy:unlinked global:libown-plain misuse:unlinked");
}

Test(providers, a_plugins_handler_gets_errors_through_the_stand_in)
{
    cr_assert_str_eq(shell("loader lazy:handling misuse"), "plugin: DGEMM 3\n");
    cr_assert_str_eq(shell(STAND_IN "loader lazy:handling misuse"), "plugin: DGEMM 3\n");
    cr_assert_eq(report_number("invalid"), 1);
    /* OpenBLAS still points at the handler, so its plugin has to stay. */
    EXPECT_TEXT(shell_expecting(1, STAND_IN "loader lazy:handling close"), "step 2 failed");
}

Test(providers, a_failed_call_is_finished_in_the_callers_width)
{
    use_simulator("fault=kill@2", "MODE=gpu");
    shell(ANY_ORDER "LD_PRELOAD=$LIB/libblasmux.so loader now:plain now:wide large");
    cr_assert_gt(report_number("server_died"), 0);
}

Test(providers, the_stand_in_is_no_private_library)
{
    shell(STAND_IN "loader now:f2c small lazy:system small now:wide small small:system");
    cr_assert_eq(report_number("gpu_calls"), 4);
}

Test(providers, a_chosen_library_of_other_conventions_is_refused)
{
    use_settings("MODE=cpu");
#define CHOOSE "BLASMUX_CPU_BLAS=$HELP/hosts/libown-"
    EXPECT_TEXT(shell(CHOOSE "f2c.so " STAND_IN "loader lazy:system small"),
                "it returns complex results through an argument");
    EXPECT_TEXT(shell(CHOOSE "wide.so loader now:relinked small large"),
                "its integers have 64 bits");
    EXPECT_TEXT(shell(ANY_ORDER CHOOSE "plain.so LD_PRELOAD=$LIB/libblasmux.so loader now:wide "
                                       "small large"),
                "its integers have 32 bits");
    cr_assert_str_eq(shell(CHOOSE "plain.so loader now:relinked small large misuse"),
                     "plain: DGEMM 3\n");
    /* The simulated device needs the usual conventions too. */
    shell(CHOOSE "wide.so BLASMUX_MODE=gpu loader now:relinked large");
    cr_assert_eq(report_number("gpu_calls"), 3);
}

Test(providers, a_thread_that_a_constructor_waits_for)
{
    use_settings("MODE=auto");
    steps_agree("IN_CONSTRUCTOR=1", "now:f2c lazy:wide now:plain");
    shell("export IN_CONSTRUCTOR=1; " STAND_IN "timeout 60 loader lazy:system && "
          "timeout 60 loader now:relinked && "
          "BLASMUX_CPU_BLAS=%s timeout 60 loader now:relinked",
          netlib_blas());
    cr_assert_eq(report_number("small"), 2 * (2 * 3 + 3));
}

Test(providers, a_first_call_with_no_descriptor_free)
{
    use_settings("LOG=off");
    shell(STAND_IN
          "loader lazy:system starve sleep small && loader now:relinked starve sleep small");
    cr_assert(report_number("no_server") == 4 && report_number("gpu_calls") == 4);
}

Test(providers, thread_local_data_that_is_allocated_late)
{
    use_settings("MODE=auto");
    cr_assert_str_empty(
        shell("readelf -d $LIB/libblasmux{.so,_preload.so.0} $LIB/blasmux/libblas.so.3 "
              "| { grep STATIC_TLS || true; }"));
    shell("GLIBC_TUNABLES=glibc.rtld.optional_static_tls=0 BLASMUX_REPORT= loader now:relinked "
          "small small thread thread");
}

Test(providers, copies_of_blasmux_share_one_client)
{
    shell(ANY_ORDER "LD_PRELOAD=$LIB/libblasmux_preload.so.0 " STAND_IN
                    "loader now:relinked small lazy:system small");
    cr_assert(report_number("gpu_calls") == 4 && occurrences(shell("ls -A reports"), "\n") == 1);
    void *second = dlopen(shell("printf %%s $LIB/blasmux/libblas.so.3"), RTLD_NOW);
    int64_t (*counter)(const char *) = NULL;
    cr_assert(second && (*(void **)&counter = dlsym(second, "blasmux_counter")));
    struct problem problem;
    problem_make(&problem, (struct spec){"dgemm", 70, 50, 30});
    problem_call_through(&problem, second);
    expect_route(problem_check(&problem), "gpu");
    cr_assert(counter != blasmux_counter && counter("gpu_calls") == 1);
    problem_free(&problem);
}

static void *stand_in_find(const char *name)
{
    void *library = dlopen(shell("printf %%s $LIB/blasmux/libblas.so.3"), RTLD_NOW);
    void *function = library ? dlsym(library, name) : NULL;
    cr_assert(function, "%s", name);
    return function;
}

Test(providers, the_stand_in_has_the_thread_controls)
{
    void (*set)(int) = NULL;
    int (*get)(void) = NULL;
    *(void **)&set = stand_in_find("openblas_set_num_threads");
    *(void **)&get = stand_in_find("openblas_get_num_threads");
    set(2);
    cr_assert(get() == 2 && ((int (*)(void))reference_find("openblas_get_num_threads"))() == 2);
}

Test(providers, the_stand_in_has_batches_whatever_the_library)
{
    typedef const void *in;
    use_settings("CPU_BLAS=%s", netlib_blas());
    void (*cblas)(int, in, in, in, in, in, in, in, in, in, in, in, in, in, int, in) = NULL;
    void (*fortran)(in, in, in, in, in, in, in, in, in, in, in, in, in, in, in) = NULL;
    *(void **)&cblas = stand_in_find("cblas_dgemm_batch");
    *(void **)&fortran = stand_in_find("zgemm_batch_");
    const int plain[] = {111, 111};
    const int ones[] = {1, 1};
    const int sizes[] = {2, 1};
    const double x[] = {3, 0, 5, 0};
    const double *inputs[] = {x, x + 2, x};
    double y[3][2] = {{0}};
    double *outputs[] = {y[0], y[1], y[2]};
    cblas(102, plain, plain, ones, ones, ones, (double[]){1, 2}, inputs, ones, inputs, ones,
          (double[]){0, 0}, outputs, ones, 2, sizes);
    cr_assert(y[0][0] == 9 && y[1][0] == 25 && y[2][0] == 18);
    fortran("NN", "NN", ones, ones, ones, (double[]){1, 0, 0, 1}, inputs, ones, inputs, ones,
            (double[]){1, 0, 1, 0}, outputs, ones, &(int){2}, sizes);
    cr_assert(y[0][0] == 18 && y[1][0] == 50 && y[2][0] == 18 && y[2][1] == 9);
    cr_assert_eq(blasmux_counter("gpu_calls"), 6);
}

/* A sanitized build of blasmux would bring a second AddressSanitizer runtime into the program. */
#ifndef __SANITIZE_ADDRESS__
Test(providers, a_sanitized_program_under_blasmux_run)
{
    shell("gcc -fsanitize=address -D_GNU_SOURCE $ROOT/tests/hosts/loader.c -ldl -o sanitized");
    EXPECT_TEXT(shell("env -u ASAN_OPTIONS blasmux run -- ./sanitized now:wide large"),
                "3 calls on the GPU");
}
#endif
