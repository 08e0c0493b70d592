/* The pool: shared memory that a leader makes, in which its ranks gather a call's operands, and
 * which the server reads and writes in place. A process leads at most one pool, and keeps it
 * between calls if there is ample memory. Only one thread at a time may call these functions. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* Operands start after the header. */
enum { POOL_HEADER_BYTES = 4096 };

struct pool_header {
    _Atomic uint32_t stage; /* an enum pool_stage, and the futex of pool_wait */
    atomic_bool retired;    /* the leader has dropped the pool, so other ranks should unmap it */
};

/* Identifies a pool to other ranks, in words that fit an all-reduce. A BLACS context's number would
 * not do, since BLACS reuses those. */
struct pool_name {
    int32_t pid, fd;    /* the leader's process, and its descriptor of the memfd */
    int32_t inode;      /* the low 31 bits of the memfd's inode number */
    int32_t huge_pages; /* the pool's length, in units of HUGE_PAGE_BYTES */
};

/* How much this process must allocate to lead a pool of `bytes`: 0 if its pool is large enough. */
int64_t pool_growth_bytes(int64_t bytes);

/* The largest pool that this process may lead for a grid with so many ranks on this node. */
int64_t pool_limit_bytes(int32_t ranks);

/* Returns this process's pool, replaced by a new one if it is smaller than `bytes`, or NULL on
 * failure. A new pool has no pages until pool_populate. */
struct pool_header *pool_provide(int64_t bytes, int64_t limit_bytes, struct pool_name *name);

/* Maps another process's pool, unless that is done already. Returns NULL if it cannot. */
struct pool_header *pool_attach(const struct pool_name *name);

/* Whether this rank has ample room to keep the pool of a grid of so many ranks between calls. */
bool pool_may_be_kept(const struct pool_name *name, int32_t ranks);

/* Unmaps a pool, this process's or another's. Its pages are freed once the server and every rank
 * have unmapped it. */
void pool_release(const struct pool_header *pool);

/* Faults in the pages of slice number `part`, out of `parts` equal slices of a new pool. */
void pool_populate(struct pool_header *pool, const struct pool_name *name, int32_t part,
                   int32_t parts);

/* The leader sets POOL_GATHERING before it offers the pool, POOL_WORKING on return from the
 * all-reduce after the gather, and POOL_DONE when the offload has ended. */
enum pool_stage { POOL_GATHERING, POOL_WORKING, POOL_DONE };
void pool_set_stage(struct pool_header *pool, enum pool_stage stage);

/* For the other ranks: sleeps until POOL_DONE. It may return early, so a barrier must follow. */
void pool_wait(struct pool_header *pool);
