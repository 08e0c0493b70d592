/* A best-fit cache of device blocks, which evicts the oldest first. Granted and cached blocks
 * together (`held_bytes`) never exceed `limit_bytes`. */
#include "server/memory.h"

#include <errno.h>
#include <string.h>

#include "base/sizes.h"
#include "server/device/device.h"

/* The cache is cut to CACHE_SOFT_LIMIT blocks before each new allocation, so `cache` always has a
 * slot for every grant that is released. */
enum { CACHE_SOFT_LIMIT = 512, CACHE_CAPACITY = CACHE_SOFT_LIMIT + MAX_GRANTS };

static struct device_block cache[CACHE_CAPACITY]; /* oldest first */
static int cached_count;
static int64_t limit_bytes, granted_bytes, held_bytes;
/* The least total of grants that the device has refused, because other programs hold the rest. It
 * is reset once all grants are released, since those programs may have freed their memory. */
static int64_t refused_bytes = INT64_MAX;

void memory_start(int64_t bytes)
{
    limit_bytes = bytes;
}

static struct device_block cache_take(int index)
{
    struct device_block cached = cache[index];
    cached_count--;
    memmove(&cache[index], &cache[index + 1], (size_t)(cached_count - index) * sizeof *cache);
    return cached;
}

/* By how much a grant may exceed its request. All callers' surplus together must fit in half of the
 * sixteenth that calls_publish keeps back, or a small call would wait for memory. */
static int64_t surplus_bytes(int64_t callers)
{
    return limit_bytes / 32 / max64(callers, 1);
}

/* The index of the smallest cached block that holds `bytes` without too much surplus, or -1. */
static int cache_find(int64_t bytes, int64_t callers)
{
    int64_t largest = bytes + min64(3 * bytes + 8 * MIB, surplus_bytes(callers));
    int best = -1;
    for (int i = cached_count - 1; i >= 0; i--)
        if (cache[i].bytes >= bytes && cache[i].bytes <= largest &&
            (best < 0 || cache[i].bytes < cache[best].bytes))
            best = i;
    return best;
}

/* Frees the oldest cached blocks until at most `bytes` and `count` blocks are left. */
static void cache_reduce(int64_t bytes, int count)
{
    while (cached_count > count || (cached_count && held_bytes - granted_bytes > bytes)) {
        struct device_block cached = cache_take(0);
        device->release(cached.base, cached.bytes);
        held_bytes -= cached.bytes;
    }
}

static int block_allocate(int64_t bytes, int64_t callers, struct device_block *grant)
{
    /* Rounded up, so that the next call of about this size fits too. */
    int64_t rounded = round_up(bytes, max64(2 * MIB, INT64_C(1) << log2_floor(bytes / 4)));
    grant->bytes =
        min64(min64(rounded, bytes + surplus_bytes(callers)), limit_bytes - granted_bytes);
    /* Shapes that keep changing must not leave the cache holding the whole limit. */
    int64_t cache_limit_bytes = max64(4 * GIB, 2 * (granted_bytes + grant->bytes));
    cache_reduce(min64(limit_bytes - granted_bytes - grant->bytes, cache_limit_bytes),
                 CACHE_SOFT_LIMIT);
    grant->base = device->allocate(grant->bytes);
    if (!grant->base) {
        memory_trim();
        *grant = (struct device_block){device->allocate(bytes), bytes};
    }
    held_bytes += grant->base ? grant->bytes : 0;
    if (grant->base || !granted_bytes)
        return grant->base ? 0 : -ENOMEM;
    refused_bytes = granted_bytes + bytes;
    return -EAGAIN;
}

int64_t memory_capacity_bytes(void)
{
    return min64(limit_bytes, refused_bytes - 1);
}

int memory_grant(int64_t bytes, int64_t callers, struct device_block *grant)
{
    if (bytes > memory_capacity_bytes() - granted_bytes)
        return bytes > limit_bytes ? -ENOMEM : -EAGAIN;
    int cached = cache_find(bytes, callers);
    struct device_block found = cached >= 0 ? cache_take(cached) : (struct device_block){0};
    int error = found.base ? 0 : block_allocate(bytes, callers, &found);
    if (error)
        return error;
    *grant = found;
    granted_bytes += found.bytes;
    return 0;
}

void memory_release(struct device_block *grant)
{
    if (!grant->base)
        return;
    cache[cached_count++] = *grant;
    granted_bytes -= grant->bytes;
    refused_bytes = granted_bytes ? refused_bytes : INT64_MAX;
    *grant = (struct device_block){0};
}

void memory_trim(void)
{
    cache_reduce(0, 0);
}

int64_t memory_held_bytes(void)
{
    return held_bytes;
}
