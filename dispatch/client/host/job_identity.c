/* Tells the job from BLASMUX_JOB, from the launcher's variables, or from who loaded the library. */
#include "client/host/job_identity.h"

#include <pthread.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/parse.h"
#include "settings/settings.h"

/* Of the process that loaded the library, the root of those that it forks, which inherit these. The
 * time tells two processes with one number apart. */
static pid_t root_pid;
static uint64_t root_id;

__attribute__((constructor)) static void root_note(void)
{
    if (root_pid)
        return;
    root_pid = getpid();
    root_id = (uint64_t)clock_now_ns() << 22 | (uint64_t)root_pid;
}

uint64_t job_id_of(const char *name)
{
    return text_hash(0, name);
}

static struct job_identity identity;

static void identity_find(void)
{
    const struct settings *settings = settings_get();
    struct launcher launcher = settings->job;
    root_note(); /* another library's constructor may call before ours has run */
    if (*settings->job_name) {
        identity = (struct job_identity){IDENTITY_NAMED, job_id_of(settings->job_name)};
    } else if (launcher.ranks > 1) {
        launcher_identify(&launcher);
        identity = (struct job_identity){IDENTITY_LAUNCHED, launcher.identity};
    } else {
        identity = (struct job_identity){IDENTITY_FORKED, root_id};
    }
}

struct job_identity job_identify(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, identity_find);
    return identity;
}

uint64_t job_id_if_root(void)
{
    return root_pid == getpid() ? root_id : 0;
}
