/* blasmux run: preloads the library, starts the servers, stands in for the program towards signals
 * and the exit status, and prints the summary to stderr. */
#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/sizes.h"
#include "cli/commands.h"
#include "cli/early_start.h"
#include "cli/exports.h"
#include "cli/job_name.h"
#include "cli/preload.h"
#include "cli/report.h"
#include "cli/report_dir.h"
#include "settings/settings.h"

enum { EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127, EXIT_SIGNALLED = 128 };

/* ScaLAPACK's calls start with a vote, which hangs unless every rank has the library. That can be
 * checked only of the ranks that a launcher of ours starts on this node: see job/rank_registry.h.
 */
static bool scalapack_preload(const struct options *options)
{
    static const char library[] = "libblasmux_scalapack.so";
    const struct settings *settings = settings_get();
    const char *preloaded = getenv("LD_PRELOAD");
    bool starts_job = is_launcher(options->arguments[0]);
    if (settings->scalapack == SCALAPACK_OFF || !(starts_job || options->scalapack) ||
        (preloaded && strstr(preloaded, library)))
        return true;
    if (!options->scalapack && !settings->origin[SETTING_SCALAPACK_JOBS])
        setenv("BLASMUX_SCALAPACK_JOBS", "local", true);
    return preload_add("libblasmux_scalapack.so.0");
}

/* Returns the status as waitpid gives it, or -errno. */
static int program_run(char **line)
{
    static const int passed[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGTERM, SIGUSR1,
                                 SIGUSR2, SIGALRM, SIGXCPU, SIGCHLD};
    sigset_t watched;
    sigset_t before;
    sigemptyset(&watched);
    for (int i = 0; i < LENGTH(passed); i++)
        sigaddset(&watched, passed[i]);
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &watched, &before);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &before);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    pid_t child = 0;
    int status = -posix_spawnp(&child, line[0], NULL, &attributes, line, environ);
    posix_spawnattr_destroy(&attributes);
    for (bool running = status == 0; running;) {
        siginfo_t signal_info;
        int number = sigwaitinfo(&watched, &signal_info);
        /* What the terminal sends reaches the program by itself. */
        if (number > 0 && number != SIGCHLD && signal_info.si_code != SI_KERNEL)
            kill(child, number);
        running = waitpid(child, &status, WNOHANG) == 0;
    }
    sigprocmask(SIG_SETMASK, &before, NULL);
    return status;
}

int command_run(const struct options *options)
{
    struct report_dir dir;
    settings_hush(); /* the program's own copy of the library warns */
    settings_identify_launch();
    if (!preload_set() || !scalapack_preload(options) || !report_dir_open(&dir, REPORTS_OF_JOB))
        return EXIT_CANNOT_RUN;
    setenv("BLASMUX_REPORT", dir.directory, true);
    job_open();
    early_start(options->arguments, NULL);
    char **line = exports_arrange(options->arguments, options->count);
    int status = program_run(line);
    exports_free(line);
    /* Under `| head` nobody may be reading, and the directory has still to go. */
    signal(SIGPIPE, SIG_IGN);
    bool speaks = report_dir_conclude(&dir, status != 0);
    if (speaks && status >= 0)
        reports_print((char *[]){dir.directory, NULL}, options->form, true, stderr);
    report_dir_close(&dir, speaks);

    if (status < 0)
        return complain(status == -ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN, "cannot run %s: %s",
                        options->arguments[0], strerror(-status));
    if (WIFEXITED(status))
        return WEXITSTATUS(status);
    /* We end as the program did, but leave its core file alone. */
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    signal(WTERMSIG(status), SIG_DFL);
    raise(WTERMSIG(status));
    return EXIT_SIGNALLED + WTERMSIG(status);
}
