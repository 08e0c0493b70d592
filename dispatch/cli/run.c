/* blasmux run: runs the program with the library preloaded, starts the servers, and prints the
 * summary to stderr. It forwards signals to the program, and ends with the program's status. */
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

/* Preloads libblasmux_scalapack.so if the program is a launcher, or if --scalapack is given. A
 * pooled call starts with a vote, which hangs unless every rank has that library. Without
 * --scalapack, pooling is therefore limited to jobs on this node, whose ranks can be checked in the
 * rank registry (client/job/rank_registry.h). Returns false if the library cannot be preloaded. */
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

/* Runs the program, and forwards signals to it. Returns its status as waitpid gives it, or -errno.
 */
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
        /* A signal from the terminal (SI_KERNEL) goes to the whole process group, so the program
         * has it already. */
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
    settings_suppress_warnings(); /* the program's own copy of the library warns */
    settings_identify_launch();
    if (!preload_set() || !scalapack_preload(options) || !report_dir_open(&dir, REPORTS_OF_JOB))
        return EXIT_CANNOT_RUN;
    setenv("BLASMUX_REPORT", dir.directory, true);
    job_open();
    early_start(options->arguments, NULL);
    char **line = exports_arrange(options->arguments, options->count);
    int status = program_run(line);
    exports_free(line);
    /* Under `| head`, printing the summary could raise SIGPIPE before the directory is removed. */
    signal(SIGPIPE, SIG_IGN);
    bool prints_summary = report_dir_conclude(&dir, status != 0);
    if (prints_summary && status >= 0)
        reports_print((char *[]){dir.directory, NULL}, options->form, true, stderr);
    report_dir_close(&dir, prints_summary);

    if (status < 0)
        return complain(status == -ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN, "cannot run %s: %s",
                        options->arguments[0], strerror(-status));
    if (WIFEXITED(status))
        return WEXITSTATUS(status);
    /* Dies by the program's signal, but without a core dump that would overwrite the program's. */
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    signal(WTERMSIG(status), SIG_DFL);
    raise(WTERMSIG(status));
    return EXIT_SIGNALLED + WTERMSIG(status);
}
