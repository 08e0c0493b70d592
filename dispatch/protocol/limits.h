/* The resource limits (setrlimit) that can keep a server from its work. A server inherits them from
 * whichever program starts it, and then serves other programs too. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { LIMIT_COUNT = 8 };

struct limits {
    uint64_t hard[LIMIT_COUNT];
};

struct limits limits_read(void);

/* Whether this process has a higher hard limit than `theirs` for some resource, and a lower one for
 * none. A server that it started would then be better off. */
bool limits_are_below_ours(const struct limits *theirs);

/* Raises this process's soft limits to the hard ones, and gives new threads a stack of 8 MiB. */
void limits_lift(void);
