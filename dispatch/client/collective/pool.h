/* The pool: shared memory that a leader makes, that its ranks gather a call's operands in, and that
 * the server reads and writes in place. A process makes at most one, and keeps it between calls
 * if there is ample room.
 * One thread at a time may call these. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* Operands start after the header. */
enum { POOL_HEADER_BYTES = 4096 };

struct pool_header {
    _Atomic uint32_t stage; /* a futex */
    atomic_bool retired;    /* its leader has dropped it, and so should everyone */
};

/* Names a pool in a meeting. Never by a context's number, which BLACS uses again. */
struct pool_name {
    int32_t pid, fd;
    int32_t inode; /* its low bits */
    int32_t huge_pages;
};

/* How many bytes this process would have to allocate for a pool of this size: 0 if it has one. */
int64_t pool_growth_bytes(int64_t bytes);

/* The largest pool that this process may lead for a grid with so many ranks on this node. */
int64_t pool_limit_bytes(int32_t ranks);

/* Returns this process's pool, made anew if it is too small, or NULL. A new one has no pages. */
struct pool_header *pool_provide(int64_t bytes, int64_t limit_bytes, struct pool_name *name);

/* Maps another process's pool, unless that is done already. Returns NULL if it cannot. */
struct pool_header *pool_attach(const struct pool_name *name);

/* Whether this rank has ample room to keep the pool of a grid of so many ranks between calls. */
bool pool_may_be_kept(const struct pool_name *name, int32_t ranks);

/* Unmaps a pool, this process's or another's. Its pages go when the server and every rank have. */
void pool_release(const struct pool_header *pool);

/* Gives pages to one of so many equal parts of a new pool. */
void pool_populate(struct pool_header *pool, const struct pool_name *name, int32_t part,
                   int32_t parts);

/* The leader's three steps: before it offers the pool, on leaving the meeting after the gather,
 * and when the offload has ended. */
enum pool_stage { POOL_GATHERING, POOL_WORKING, POOL_DONE };
void pool_set_stage(struct pool_header *pool, enum pool_stage stage);

/* For the other ranks: sleeps while the leader works. It may return early, so a meeting follows. */
void pool_wait(struct pool_header *pool);
