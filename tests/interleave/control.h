/* What main.c shares with hooks.c in the client and in the server. It is mapped from the file that
 * INTERLEAVE_CONTROL names. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

enum party { PARTY_CLIENT, PARTY_SERVER, PARTY_COUNT };

enum action {
    ACTION_PAUSE,   /* stop briefly, while the other side runs on */
    ACTION_OUTLAST, /* stop until the other side has timed out */
    ACTION_DIE,     /* SIGKILL */
    ACTION_COUNT
};

enum { MAX_SITES = 1024 };

/* A place in the code that reads or writes shared memory. */
struct site {
    _Atomic uint32_t offset; /* in its executable or library, as addr2line takes it */
    _Atomic uint32_t visits;
};

struct control {
    atomic_bool armed; /* the hooks act only while this is set */
    /* Blocks the server at its next access, until the trial's stop happens or the first call
     * returns. */
    atomic_bool server_is_held;
    _Atomic uint32_t calls_ended;
    /* The rival (rival.h), whose accesses are not watched. It holds the device's memory until the
     * trial's stop happens. */
    _Atomic int32_t rival_pid;
    atomic_bool rival_is_held;

    /* The trial's one stop: `party` takes `action` at the site with `offset`, once `visits_left`
     * has counted down to 0. If `offset` is 0 nothing stops, and the hooks count visits in
     * `sites`. */
    enum party party;
    uint32_t offset;
    enum action action;
    _Atomic int32_t visits_left;

    struct site sites[PARTY_COUNT][MAX_SITES];
};
