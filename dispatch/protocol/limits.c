/* Reads and raises resource limits. */
#include "protocol/limits.h"

#include <pthread.h>
#include <sys/resource.h>

#include "base/sizes.h"

#define THREAD_STACK_BYTES (8 * MIB)

static const __rlimit_resource_t resources[LIMIT_COUNT] = {
    RLIMIT_AS,     RLIMIT_DATA,  RLIMIT_FSIZE, RLIMIT_CPU,
    RLIMIT_NOFILE, RLIMIT_NPROC, RLIMIT_STACK, RLIMIT_MEMLOCK};

struct limits limits_read(void)
{
    struct limits limits;
    for (int i = 0; i < LIMIT_COUNT; i++) {
        struct rlimit limit;
        getrlimit(resources[i], &limit);
        limits.hard[i] = limit.rlim_max;
    }
    return limits;
}

bool limits_are_below_ours(const struct limits *theirs)
{
    struct limits own = limits_read();
    bool more = false;
    bool less = false;
    for (int i = 0; i < LIMIT_COUNT; i++) {
        more |= own.hard[i] > theirs->hard[i];
        less |= own.hard[i] < theirs->hard[i];
    }
    return more && !less;
}

void limits_lift(void)
{
    for (int i = 0; i < LIMIT_COUNT; i++) {
        struct rlimit limit;
        getrlimit(resources[i], &limit);
        limit.rlim_cur = limit.rlim_max;
        setrlimit(resources[i], &limit);
    }
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, THREAD_STACK_BYTES);
    pthread_setattr_default_np(&attributes);
    pthread_attr_destroy(&attributes);
}
