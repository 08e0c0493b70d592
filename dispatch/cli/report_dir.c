/* The directory in which a job's ranks leave their reports. It is in the working directory if that
 * can be written, since other nodes most likely share it. For Python's install() it is in /tmp.
 */
#include "cli/report_dir.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "cli/commands.h"
#include "client/report/counts_file.h"
#include "settings/settings.h"

/* How long a rank that has not shown up yet is waited for. */
#define LATE_RANK_WAIT_NS (3 * SECOND)
#define POLL_NS (20 * MILLISECOND)

enum { MOST_REMOVAL_TRIES = 10 };

static bool inside_job(void)
{
    const struct launcher *job = &settings_get()->job;
    return job->ranks > 1 && job->rank >= 0;
}

static char *mark_path(const struct report_dir *dir, int64_t rank, const char *state)
{
    return text_make("%s/%" PRId64 ".%s", dir->marks, rank, state);
}

/* Makes this rank's empty marker file, RANK.started or RANK.finished. */
static void mark_set(const struct report_dir *dir, const char *state)
{
    char *path = mark_path(dir, settings_get()->job.rank, state);
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (fd >= 0)
        close(fd);
    free(path);
}

/* Counts the files that match, and removes them if asked. */
static int64_t files_visit(const char *directory, const char *pattern, bool remove)
{
    int64_t count = 0;
    DIR *listing = opendir(directory);
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        if (fnmatch(pattern, entry->d_name, FNM_PERIOD) != 0)
            continue;
        count++;
        if (remove)
            unlinkat(dirfd(listing), entry->d_name, 0);
    }
    if (listing)
        closedir(listing);
    return count;
}

/* Returns the new directory's path, or NULL having said why. A shared directory is named by the
 * user and the launch, so that all ranks find the same one. */
static char *directory_make(enum report_dir_use use, bool is_shared)
{
    char *here = use == REPORTS_OF_JOB ? getcwd(NULL, 0) : NULL;
    const char *parent = here && access(here, W_OK) == 0 ? here : P_tmpdir;
    char *path = is_shared ? text_make("%s/" RUN_DIRECTORY_PREFIX "%u-%016" PRIx64, parent,
                                       geteuid(), settings_get()->job.identity)
                           : text_make("%s/" RUN_DIRECTORY_PREFIX "XXXXXX", parent);
    free(here);
    struct stat made;
    bool exists = is_shared ? mkdir(path, 0700) == 0 || errno == EEXIST : mkdtemp(path) != NULL;
    if (exists && lstat(path, &made) == 0 && S_ISDIR(made.st_mode) && made.st_uid == geteuid())
        return path;
    complain(0, "cannot make %s for the reports: %s", path,
             exists ? "it is not ours" : strerror(errno));
    free(path);
    return NULL;
}

bool report_dir_open(struct report_dir *dir, enum report_dir_use use)
{
    bool is_shared = use == REPORTS_OF_JOB && inside_job();
    const char *chosen = settings_get()->report;
    /* The program's BLASMUX_REPORT will name our directory, so only this command can warn of the
     * refused value. */
    if (settings_get()->refused[SETTING_REPORT])
        log_write(LOG_WARN,
                  "BLASMUX_REPORT=\"%.80s\" is not understood, so no report is kept: it takes %s",
                  settings_get()->refused[SETTING_REPORT], settings_table[SETTING_REPORT].accepted);
    *dir = (struct report_dir){.temporary = *chosen != '/'};
    char *own = dir->temporary || is_shared ? directory_make(use, is_shared) : NULL;
    if (!own && (dir->temporary || is_shared))
        return false;
    dir->directory = text_make("%s", dir->temporary ? own : chosen);
    mkdir(dir->directory, 0777);
    if (is_shared) {
        dir->marks = own;
        mark_set(dir, "started");
    } else {
        free(own);
    }
    return true;
}

static bool ranks_are_running(const struct report_dir *dir)
{
    return files_visit(dir->marks, "*.finished", false) <
           files_visit(dir->marks, "*.started", false);
}

bool report_dir_conclude(const struct report_dir *dir, bool failed)
{
    if (!dir->marks)
        return true;
    const struct launcher *job = &settings_get()->job;
    int64_t deadline_ns = clock_now_ns() + (failed ? 0 : LATE_RANK_WAIT_NS);
    if (job->rank > 0) {
        while (!files_visit(dir->marks, "0.started", false) && clock_now_ns() < deadline_ns)
            clock_nap(POLL_NS);
        mark_set(dir, "finished");
        return false;
    }
    mark_set(dir, "finished");
    while (files_visit(dir->marks, "*.finished", false) < job->ranks &&
           (clock_now_ns() < deadline_ns || (!failed && ranks_are_running(dir))))
        clock_nap(POLL_NS);
    return true;
}

void report_dir_close(struct report_dir *dir, bool printed_summary)
{
    /* Rank 0 removes the directory. On a node that does not share rank 0's, the last rank to finish
     * does. */
    bool last = printed_summary ||
                (!files_visit(dir->marks, "0.started", false) && !ranks_are_running(dir));
    const char *own = dir->marks ? dir->marks : dir->temporary ? dir->directory : NULL;
    /* Removal is tried again, since ranks whose launcher was killed may still be writing their
     * reports. */
    for (int tries = last && own ? MOST_REMOVAL_TRIES : 0; tries > 0; tries--) {
        files_visit(own, "*", true);
        files_visit(own, ".*" COUNTS_SUFFIX, true);
        if (rmdir(own) == 0 || errno != ENOTEMPTY)
            break;
    }
    free(dir->directory);
    free(dir->marks);
}
