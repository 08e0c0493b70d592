/* A process's first long call, while its server starts. */
#include <signal.h>

#include "tests/support/fixture.h"

SUITE(head_start);

/* By arithmetic each takes the CPU over 0.2 s, which is two panels. */
static const char *const calls[] = {"dgemm 1700", "dsymm 1700", "dtrsm 2100"};
/* Seven panels, since a real GPU's server takes seconds to start on a busy node. */
static const char *const long_calls[] = {"dgemm 3600", "dsymm 3600", "dtrsm 3600"};

/* With netlib's BLAS on the CPU, even a simulated GPU is the faster side. A server that is stopped
 * is replaced, but not before the CPU has begun. */
Test(head_start, the_gpu_takes_what_the_cpu_has_left)
{
    use_settings("MODE=auto CPU_BLAS=%s", netlib_blas());
    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++) {
        const char *call = gpu_is_real() ? long_calls[i] : calls[i];
        shell("BLASMUX_MODE=gpu calls %s", call);
        double whole = server_number("flops");
        pid_t stopped = (pid_t)server_number("pid");
        cr_assert_gt(stopped, 0);
        kill(stopped, SIGSTOP);
        bool offloaded = strcmp(shell("calls %s", call), "gpu\n") == 0;
        kill(stopped, SIGKILL);
        double share = server_number("flops") / whole;
        cr_assert(offloaded && share > 0.1 && share < 0.9, "%s: %.2f", call, share);
        shell("blasmux stop");
    }
}

Test(head_start, the_cpu_does_every_panel_if_the_server_never_comes)
{
    use_simulator("fault=hang@0", "MODE=auto TIMEOUT=never");
    pid_t server = spawn("blasmuxd");
    EVENTUALLY(server_is_running());
    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++)
        cr_assert_str_eq(shell("calls %s", calls[i]), "starting\n");
    cr_assert_str_eq(shell("calls dsyr2k 1700"), "starting\n");
    cr_assert(report_number("gpu_calls") == 0 && report_number("starting") == 4);
    spawned_kill(server);
}
