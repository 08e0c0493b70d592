/* Tells the job from BLASMUX_JOB, from the launcher's variables, or from who loaded the library. */
#include "client/host/job_identity.h"

#include <pthread.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/parse.h"
#include "settings/settings.h"

/* A child of fork inherits these. The time tells two processes with one number apart. */
static pid_t founder;
static uint64_t founder_id;

__attribute__((constructor)) static void founder_note(void)
{
    if (founder)
        return;
    founder = getpid();
    founder_id = (uint64_t)clock_now_ns() << 22 | (uint64_t)founder;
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
    founder_note(); /* another library's constructor may call before ours has run */
    if (*settings->job_name) {
        identity = (struct job_identity){IDENTITY_NAMED, job_id_of(settings->job_name)};
    } else if (launcher.ranks > 1) {
        launcher_identify(&launcher);
        identity = (struct job_identity){IDENTITY_LAUNCHED, launcher.identity};
    } else {
        identity = (struct job_identity){IDENTITY_FORKED, founder_id};
    }
}

struct job_identity job_identify(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, identity_find);
    return identity;
}

uint64_t job_founded_here(void)
{
    return founder == getpid() ? founder_id : 0;
}
