/* What the driver shares with the hooks in the client and in the server. It lies in the file that
 * INTERLEAVE_CONTROL names. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

enum party { PARTY_CLIENT, PARTY_SERVER, PARTY_COUNT };

enum action {
    ACTION_PAUSE,   /* the other side runs on */
    ACTION_OUTLAST, /* the other side gives up */
    ACTION_DIE,
    ACTION_COUNT
};

enum { MAX_SITES = 1024 };

/* A place in the code that reads or writes shared memory. */
struct site {
    _Atomic uint32_t offset; /* in its file, as addr2line takes it */
    _Atomic uint32_t visits;
};

struct control {
    atomic_bool armed;
    atomic_bool server_is_held; /* at its next access, until the client is stopped or gives up */
    _Atomic uint32_t calls_ended;
    /* Another client, whose accesses are not watched. It holds the device's memory until the client
     * is stopped. */
    _Atomic int32_t rival_pid;
    atomic_bool rival_is_held;

    /* The one stop of this trial. */
    enum party party;
    uint32_t offset;
    enum action action;
    _Atomic int32_t visits_left;

    struct site sites[PARTY_COUNT][MAX_SITES];
};
