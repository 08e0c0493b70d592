/* blasmux_install, in a host that knows nothing of blasmux. The programs are in tests/hosts. */
#include "base/sizes.h"
#include "tests/support/fixture.h"

SUITE(install);

static const char *const libraries[] = {"libblasmux.so", "libblasmux_preload.so.0"};

/* Runs the steps `before` and `after`, with and without blasmux_install between them, and expects
 * the same output. Each `large` step in `after` makes three calls, which must all run on the
 * GPU. */
static void install_agrees(const char *variables, const char *before, const char *after)
{
    use_settings("MODE=auto MIN_SIZE=32");
    char *alone = strdup(shell("%s loader %s %s", variables, before, after));
    for (int i = 0; i < LENGTH(libraries); i++) {
        cr_assert_str_eq(shell("rm -rf reports; %s loader %s install:$LIB/%s %s", variables, before,
                               libraries[i], after),
                         alone, "%s, %s, %s", before, libraries[i], after);
        cr_assert_eq(report_number("gpu_calls"), 3 * occurrences(after, "large"), "%s, %s, %s",
                     before, libraries[i], after);
    }
    free(alone);
}

Test(install, reaches_plugins_that_have_been_used_and_those_that_have_not)
{
    install_agrees("", "now:f2c small large lazy:wide small lazy:plain now:guarded now:bare-wide",
                   "large:f2c small pointer misuse large:wide jump misuse large:plain misuse "
                   "large:guarded small large:bare-wide");
}

Test(install, reaches_plugins_that_come_later)
{
    install_agrees("", "", "now:wide large misuse lazy:f2c small large misuse now:guarded large");
    install_agrees("ON_THREAD=1", "", "now:wide large close lazy:plain small large misuse");
}

/* As in R, which is linked with its BLAS. */
Test(install, reaches_plugins_that_get_a_global_library)
{
    install_agrees("", "global:libown-f2c now:plain lazy:unlinked",
                   "large:plain misuse large:unlinked misuse now:f2c large misuse");
    install_agrees("", "now:libown-f2c",
                   "now:libown-wide global:libown-plain now:unlinked large misuse now:f2c misuse");
}

Test(install, a_second_one_changes_nothing)
{
    use_settings("MODE=auto MIN_SIZE=32");
    shell("loader now:wide install:$LIB/%s install now:plain large large:wide", libraries[1]);
    cr_assert_eq(report_number("gpu_calls"), 6);
    cr_assert_eq(report_number("cpu_calls"), 0);
}

Test(install, is_harmless_in_a_program_that_is_linked_with_the_library)
{
    cr_assert_eq(blasmux_install(), 0);
    cr_assert(spec_is_offloaded((struct spec){"dgemm", 50, 50, 50}));
}

Test(install, fails_outside_the_installed_tree)
{
    EXPECT_TEXT(
        shell_expecting(1, "cp $LIB/%s . && loader install:$PWD/%s", libraries[1], libraries[1]),
        "step 1 failed");
}

/* Julia's runtime finds each routine with dlsym. */
Test(install, reaches_a_julia_that_is_loaded_before_or_after)
{
    use_settings("MODE=auto MIN_SIZE=32");
    static const char *const orders[] = {"now:julia install:$LIB/%s large:julia",
                                         "install:$LIB/%s now:julia large"};
    for (int i = 0; i < LENGTH(orders); i++) {
        char steps[128];
        snprintf(steps, sizeof steps, orders[i], libraries[1]);
        shell("rm -rf reports; loader %s", steps);
        cr_assert_eq(report_number("gpu_calls"), 1, "%s", steps);
    }
}

Test(install, a_setting_gives_its_text_or_its_default)
{
    use_settings("MIN_SIZE=2K");
    cr_assert_str_eq(blasmux_setting("BLASMUX_MIN_SIZE"), "2K");
    cr_assert_str_eq(blasmux_setting("BLASMUX_TF32"), "off");
    setenv("BLASMUX_TF32", "on", true);
    cr_assert_str_eq(blasmux_setting("BLASMUX_TF32"), "off");
    cr_assert_null(blasmux_setting("TF32"));
    cr_assert_null(blasmux_setting("BLASMUX_"));
    cr_assert_null(blasmux_setting(NULL));
}
