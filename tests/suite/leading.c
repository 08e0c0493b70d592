/* Leading slices: a product whose kernels take longer than its uploads first adds some slices of k
 * to all of C. On a real GPU that takes matrices of a GiB, so all but one of these tests run on a
 * slow simulated GPU. */
#include "tests/support/fixture.h"

SUITE(leading);

/* Three slices of k, on nine tiles or a triangle of six. */
static struct spec product_random(const char *routine, unsigned *seed)
{
    struct spec spec = spec_draw(routine, 1, seed);
    spec.m = spec.n = 1100;
    spec.k = 2100;
    return spec;
}

/* Expects most kernels to end before the first download does. The trace lists steps as they end. */
static void leading_slices_expect(const char *routine)
{
    const char *kernel = "{\"name\":\"kernel\"";
    int early = occurrences(shell("sed '/{\"name\":\"download\"/q' trace"), kernel);
    int all = occurrences(shell("cat trace; rm trace"), kernel);
    cr_assert(2 * early > all, "%s: %d kernels of %d", routine, early, all);
}

Test(leading, every_kind_of_product_is_right)
{
    static const char *const routines[] = {"dgemm", "dgemmt", "dsymm", "dsyrk", "dsyr2k", "zherk"};
    use_simulator("f64=4000", "TRACE=trace STREAMS=4");
    unsigned seed = 1;
    for (size_t i = 0; i < sizeof routines / sizeof *routines; i++) {
        expect_route(spec_run(product_random(routines[i], &seed)), "gpu");
        leading_slices_expect(routines[i]);
    }
}

/* A complex product's kernels outlast its uploads at a smaller size than any other product's. */
Test(leading, a_product_is_right_on_the_device_under_test)
{
    unsigned seed = 1;
    struct spec spec = product_random("zgemm", &seed);
    if (gpu_is_real()) {
        use_settings("TRACE=trace");
        spec.m = spec.n = 7500;
        spec.k = 10000;
    } else {
        use_simulator("f64=16000", "TRACE=trace");
    }
    expect_route(spec_run(spec), "gpu");
    leading_slices_expect("zgemm");
}

Test(leading, the_cpu_finishes_what_a_dead_server_has_left)
{
    use_simulator("f64=4000", "STREAMS=4");
    int rescued = 0;
    /* The call has 15 uploads, 27 runs and 9 downloads. */
    for (int step = 11; step <= 50; step += 13) {
        const char *report =
            shell("rm -rf reports; BLASMUX_SIM=$BLASMUX_SIM,fault=kill@%d blasmux explain dgemm 1 "
                  ">/dev/null && BLASMUX_AUTOSTART=off calls dsymm 1100 "
                  ">/dev/null && blasmux report --json reports",
                  step);
        cr_assert_eq(report_calls(report, "server_died"), 1, "step %d:\n%s", step, report);
        rescued += strstr(report, "\"both\"") != NULL;
    }
    cr_assert_gt(rescued, 0);
}
