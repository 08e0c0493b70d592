/* blasmux python-profile: the summary of one block of a running program. The command notes the
 * counts in the report directory and returns, and the block starts. When the host writes a byte,
 * the block ends, and the summary of the calls in between comes on standard output. */
#include "base/clock.h"
#include "cli/background.h"
#include "cli/report.h"
#include "settings/settings.h"

int command_profile(const struct options *options)
{
    struct baseline baseline = {0};
    settings_suppress_warnings();
    reports_note(options->arguments, &baseline);
    baseline.start_ns = clock_now_ns();
    background_enter();
    if (background_await())
        reports_print_block(options->arguments, &baseline, options->form, stdout);
    baseline_free(&baseline);
    return 0;
}
