/* The roll is a segment of the launch's own, since one job may hold several launches. No rank can
 * ask before all have loaded their libraries: making a BLACS grid waits for them. */
#include "client/job/rank_registry.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/log.h"
#include "base/parse.h"
#include "client/job/segment.h"
#include "client/job/shared.h"
#include "protocol/wire.h"
#include "settings/settings.h"

enum verdict { VERDICT_OPEN, VERDICT_COMPLETE, VERDICT_INCOMPLETE };

struct roll {
    uint64_t id; /* see segment.h */
    _Atomic enum verdict verdict;
    /* A wrapper may run a tool of MPI's, which signs in under its rank and out again. */
    _Atomic int32_t signatures[JOB_MAX_RANKS];
};

static atomic_bool has_library, has_mpi;
static struct roll *_Atomic roll;
static struct launcher launch;
static pid_t signer;

/* The loader's lock keeps two threads from doing this at once. It parses a copy of the settings:
 * settings_get would freeze them, and a program may change them until its first call. */
static void roll_sign_in(void)
{
    static struct settings now;
    if (!has_library || !has_mpi || roll)
        return;
    settings_parse(&now, environ, true);
    launch = now.job;
    if (now.scalapack_jobs != JOBS_LOCAL || launch.ranks != launch.local_ranks ||
        launch.ranks > JOB_MAX_RANKS || launch.rank < 0 || launch.rank >= launch.ranks)
        return;
    launcher_identify(&launch);
    signer = getpid();
    roll = segment_attach(text_hash(launch.identity + WIRE_VERSION, "roll"), sizeof *roll);
    if (roll)
        roll->signatures[launch.rank]++;
}

void rank_registry_note_mpi(void)
{
    has_mpi = true;
    roll_sign_in();
}

void rank_registry_note_library(void)
{
    int saved_errno = errno;
    has_library = true;
    if (dlsym(RTLD_DEFAULT, "MPI_Init"))
        has_mpi = true;
    dlerror(); /* our failure is not the program's */
    roll_sign_in();
    errno = saved_errno;
}

__attribute__((destructor)) static void roll_sign_out(void)
{
    if (roll && signer == getpid())
        roll->signatures[launch.rank]--;
}

/* As in "0, 4-7". The text is empty if no rank is missing. */
static void missing_list(char *text, size_t bytes)
{
    *text = '\0';
    for (int first = 0, end = 0; first < launch.ranks; first = end + 1) {
        for (end = first; end < launch.ranks && !roll->signatures[end];)
            end++;
        size_t used = strlen(text);
        if (end > first)
            snprintf(text + used, bytes - used, end - first > 1 ? "%s%d-%d" : "%s%d",
                     used ? ", " : "", first, end - 1);
    }
}

bool rank_registry_is_complete(void)
{
    if (roll && roll->verdict == VERDICT_OPEN) {
        char missing[640];
        missing_list(missing, sizeof missing);
        if (atomic_compare_exchange_strong(&roll->verdict, &(enum verdict){VERDICT_OPEN},
                                           *missing ? VERDICT_INCOMPLETE : VERDICT_COMPLETE) &&
            *missing)
            log_write(LOG_WARN,
                      "ScaLAPACK calls are not pooled, because these ranks lack "
                      "libblasmux_scalapack.so or are in containers of their own: %s. A wrapper "
                      "that sets LD_PRELOAD should add to it.",
                      missing);
    }
    return roll && roll->verdict == VERDICT_COMPLETE;
}
