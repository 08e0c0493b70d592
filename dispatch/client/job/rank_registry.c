/* The registry is a shared segment for each launch, not part of the job's, since one job may hold
 * several launches. No rank can call rank_registry_is_complete before all have loaded their
 * libraries, because making a BLACS grid waits for all. */
#include "client/job/rank_registry.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/log.h"
#include "client/job/segment.h"
#include "client/job/shared.h"
#include "protocol/wire.h"
#include "settings/settings.h"

enum registry_state { REGISTRY_UNDECIDED, REGISTRY_COMPLETE, REGISTRY_INCOMPLETE };

struct rank_registry {
    uint64_t id; /* see segment.h */
    _Atomic enum registry_state state;
    /* Live processes for each rank. It is a count, since a wrapper may run an MPI tool that
     * registers under the same rank and then unregisters. */
    _Atomic int32_t registrations[JOB_MAX_RANKS];
};

static atomic_bool has_library, has_mpi;
static struct rank_registry *_Atomic registry;
static struct launcher launcher;
static pid_t registered_pid; /* a child of fork must not unregister its parent */

/* Registers this rank, once it has both the library and MPI. The dynamic loader's lock keeps two
 * threads from doing this at once. It parses a copy of the settings: settings_get would freeze
 * them, and a program may change them until its first call. */
static void rank_register(void)
{
    static struct settings now;
    if (!has_library || !has_mpi || registry)
        return;
    settings_parse(&now, environ, true);
    launcher = now.job;
    if (now.scalapack_jobs != JOBS_LOCAL || launcher.ranks != launcher.local_ranks ||
        launcher.ranks > JOB_MAX_RANKS || launcher.rank < 0 || launcher.rank >= launcher.ranks)
        return;
    launcher_identify(&launcher);
    registered_pid = getpid();
    registry = segment_attach(hash_text(launcher.identity + WIRE_VERSION, "rank registry"),
                              sizeof *registry);
    if (registry)
        registry->registrations[launcher.rank]++;
}

void rank_registry_note_mpi(void)
{
    has_mpi = true;
    rank_register();
}

void rank_registry_note_library(void)
{
    int saved_errno = errno;
    has_library = true;
    if (dlsym(RTLD_DEFAULT, "MPI_Init"))
        has_mpi = true;
    dlerror(); /* clears dlsym's error, which the program must not see */
    rank_register();
    errno = saved_errno;
}

__attribute__((destructor)) static void rank_unregister(void)
{
    if (registry && registered_pid == getpid())
        registry->registrations[launcher.rank]--;
}

/* Lists the ranks that have not registered, as in "0, 4-7". The text is empty if there is none. */
static void missing_list(char *text, size_t bytes)
{
    *text = '\0';
    for (int first = 0, end = 0; first < launcher.ranks; first = end + 1) {
        for (end = first; end < launcher.ranks && !registry->registrations[end];)
            end++;
        size_t used = strlen(text);
        if (end > first)
            snprintf(text + used, bytes - used, end - first > 1 ? "%s%d-%d" : "%s%d",
                     used ? ", " : "", first, end - 1);
    }
}

bool rank_registry_is_complete(void)
{
    if (registry && registry->state == REGISTRY_UNDECIDED) {
        char missing[640];
        missing_list(missing, sizeof missing);
        if (atomic_compare_exchange_strong(&registry->state,
                                           &(enum registry_state){REGISTRY_UNDECIDED},
                                           *missing ? REGISTRY_INCOMPLETE : REGISTRY_COMPLETE) &&
            *missing)
            log_write(LOG_WARN,
                      "ScaLAPACK calls are not pooled, because these ranks lack "
                      "libblasmux_scalapack.so or are in containers of their own: %s. A wrapper "
                      "that sets LD_PRELOAD should add to it.",
                      missing);
    }
    return registry && registry->state == REGISTRY_COMPLETE;
}
