/* blasmux python-attach: does for the host, a Python process that is running already, what `blasmux
 * run` does for its program. It names the job, starts and keeps the servers, and keeps a directory
 * for the reports.
 *
 * It prints texts that each end in a null byte: first a notice for the user, which may be empty,
 * and then the variables that the host is to set for itself and its workers, as NAME=value. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/sizes.h"
#include "cli/background.h"
#include "cli/commands.h"
#include "cli/early_start.h"
#include "cli/job_name.h"
#include "cli/preload.h"
#include "cli/report_dir.h"
#include "settings/settings.h"

#define NOTICE "blasmux: every call will run on the CPU: %s. `blasmux doctor` says more.\n"

static void notice_print(const char *trouble)
{
    fprintf(stderr, NOTICE, trouble);
}

/* With a driver, listing the GPUs can take seconds. The host does not wait for that, and any notice
 * goes to standard error later. Without a driver the answer comes at once, and is the first text on
 * standard output. */
static void servers_start(void)
{
    bool has_driver = access("/dev/nvidiactl", F_OK) == 0;
    const char *trouble = has_driver ? NULL : early_survey(environ);
    if (trouble)
        printf(NOTICE, trouble);
    else
        early_start((char *[]){"", NULL}, notice_print);
    putchar('\0');
}

static void variables_print(void)
{
    static const char *const names[] = {"LD_PRELOAD", "LD_LIBRARY_PATH", "ASAN_OPTIONS",
                                        "BLASMUX_JOB", "BLASMUX_REPORT"};
    for (int i = 0; i < LENGTH(names); i++)
        if (getenv(names[i]))
            printf("%s=%s%c", names[i], getenv(names[i]), '\0');
}

int command_attach(const struct options *options)
{
    (void)options;
    settings_suppress_warnings(); /* the host's own copy of the library warns */
    /* This command prints no summary at the end. So if the host has BLASMUX_REPORT=stderr, that is
     * left as it is. */
    bool has_dir = strcmp(settings_get()->report, "stderr") != 0;
    struct report_dir dir;
    if (!preload_set() || (has_dir && !report_dir_open(&dir, REPORTS_OF_HOST)))
        return EXIT_PROBLEM;
    if (has_dir)
        setenv("BLASMUX_REPORT", dir.directory, true);
    background_enter();
    job_open();
    servers_start();
    variables_print();
    /* The host reads until the end of the output. */
    fflush(stdout);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    while (background_await())
        continue;
    if (has_dir)
        report_dir_close(&dir, true);
    return 0;
}
