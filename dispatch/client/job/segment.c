/* A System V segment that is marked for removal (IPC_RMID) as soon as it is made. Linux then frees
 * it with its last user, and until then still lets others attach. But a marked segment has lost its
 * key, so others search all segments for the id in the first word. The key serves only to give
 * processes that arrive at once the same new segment. */
#include "client/job/segment.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <sys/shm.h>
#include <unistd.h>

enum { TRIES = 8 };

/* Attaches the segment. Returns NULL unless it is private to this user and has `bytes` bytes. */
static _Atomic uint64_t *segment_map(int segment, size_t bytes)
{
    struct shmid_ds status;
    if (shmctl(segment, IPC_STAT, &status) != 0 || status.shm_perm.cuid != geteuid() ||
        status.shm_segsz != bytes || (status.shm_perm.mode & 077))
        return NULL;
    void *memory = shmat(segment, NULL, 0);
    return (intptr_t)memory == -1 ? NULL : memory;
}

static _Atomic uint64_t *segments_search(uint64_t id, size_t bytes)
{
    union {
        struct shm_info all;
        struct shmid_ds one;
    } status;
    for (int index = shmctl(0, SHM_INFO, &status.one); index >= 0; index--) {
        int segment = shmctl(index, SHM_STAT, &status.one);
        _Atomic uint64_t *memory = segment < 0 ? NULL : segment_map(segment, bytes);
        if (memory && *memory == id)
            return memory;
        if (memory)
            shmdt((void *)memory);
    }
    return NULL;
}

/* The id is written before IPC_RMID releases the key. So a process that gets a later segment for
 * that key finds the earlier one in segments_search, and leaves the later one unused. */
static _Atomic uint64_t *segment_try(uint64_t id, size_t bytes, key_t key)
{
    int fresh = shmget(key, bytes, IPC_CREAT | 0600);
    if (fresh < 0)
        return NULL;
    _Atomic uint64_t *memory = segments_search(id, bytes);
    if (!memory && (memory = segment_map(fresh, bytes))) {
        uint64_t found = 0;
        /* Another job may have had the same key at the same moment. */
        if (!atomic_compare_exchange_strong(memory, &found, id) && found != id) {
            shmdt((void *)memory);
            memory = NULL;
        }
    }
    shmctl(fresh, IPC_RMID, NULL);
    return memory;
}

void *segment_attach(uint64_t id, size_t bytes)
{
    id = id ? id : 1;
    /* Never IPC_PRIVATE, which is 0. */
    key_t key = (key_t)((id ^ id >> 32 ^ geteuid()) & INT32_MAX) | 1 << 30;
    _Atomic uint64_t *memory = NULL;
    for (int i = 0; i < TRIES && !memory; i++)
        memory = segment_try(id, bytes, key);
    return (void *)memory;
}
