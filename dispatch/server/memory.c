/* A cache of device blocks. Lent and spare blocks together never pass the limit. */
#include "server/memory.h"

#include <errno.h>
#include <string.h>

#include "base/sizes.h"
#include "server/device/device.h"

/* No block is added beside more spares than this, so there is room for every loan to come back. */
enum { MOST_KEPT = 512, MAX_SPARES = MOST_KEPT + MAX_LOANS };

static struct loan spares[MAX_SPARES]; /* oldest first */
static int spare_count;
static int64_t limit, lent, held;
static int64_t hoard; /* what the spares should come down to */
/* The least total of loans that the device has refused, because other programs hold the rest. It is
 * forgotten once no loan is out, since they may have let go. */
static int64_t refused_bytes = INT64_MAX;
static bool wants_lull;
static bool (*is_lull)(void);

void memory_start(int64_t limit_bytes, bool (*device_is_idle)(void))
{
    is_lull = device_is_idle;
    limit = hoard = limit_bytes;
}

static struct loan spare_take(int index)
{
    struct loan spare = spares[index];
    spare_count--;
    memmove(&spares[index], &spares[index + 1], (size_t)(spare_count - index) * sizeof *spares);
    return spare;
}

static void spare_release_oldest(void)
{
    struct loan spare = spare_take(0);
    device->release(spare.base);
    held -= spare.bytes;
}

/* How much more than it asked for a call may be lent. All callers' surplus together must fit in
 * half of what is kept back from their shares, or a small call would wait for memory. */
static int64_t surplus_bytes(int64_t callers)
{
    return limit / 32 / max64(callers, 1);
}

/* The smallest spare that is large enough, yet would not waste another call's share. */
static int spare_find(int64_t bytes, int64_t callers)
{
    int64_t largest = bytes + min64(3 * bytes + 8 * MIB, surplus_bytes(callers));
    int best = -1;
    for (int i = spare_count - 1; i >= 0; i--)
        if (spares[i].bytes >= bytes && spares[i].bytes <= largest &&
            (best < 0 || spares[i].bytes < spares[best].bytes))
            best = i;
    return best;
}

/* Releases the oldest spares until the rest are within bounds. Returns false if that must wait. */
static bool spares_reduce(int64_t bytes, int count)
{
    while (spare_count > count || (spare_count && held - lent > bytes)) {
        if (!is_lull()) {
            wants_lull = true;
            return false;
        }
        spare_release_oldest();
    }
    return true;
}

static int block_allocate(int64_t bytes, int64_t callers, struct loan *loan)
{
    /* Rounded up, so that the next call of about this size fits too. */
    int64_t rounded = round_up(bytes, max64(2 * MIB, INT64_C(1) << log2_floor(bytes / 4)));
    loan->bytes = min64(min64(rounded, bytes + surplus_bytes(callers)), limit - lent);
    if (!spares_reduce(limit - lent - loan->bytes, MOST_KEPT))
        return -EAGAIN;
    /* Shapes that keep changing must not leave the cache holding the whole limit. */
    hoard = max64(4 * GIB, 2 * (lent + loan->bytes));
    spares_reduce(hoard, MOST_KEPT);
    loan->base = device->allocate(loan->bytes);
    if (!loan->base && !spares_reduce(0, 0))
        return -EAGAIN;
    if (!loan->base)
        *loan = (struct loan){device->allocate(bytes), bytes};
    held += loan->base ? loan->bytes : 0;
    if (loan->base || !lent)
        return loan->base ? 0 : -ENOMEM;
    refused_bytes = lent + bytes;
    return -EAGAIN;
}

int64_t memory_room_bytes(void)
{
    return min64(limit, refused_bytes - 1);
}

int memory_lend(int64_t bytes, int64_t callers, struct loan *loan)
{
    if (bytes > memory_room_bytes() - lent)
        return bytes > limit ? -ENOMEM : -EAGAIN;
    int spare = spare_find(bytes, callers);
    struct loan found = spare >= 0 ? spare_take(spare) : (struct loan){0};
    int error = found.base ? 0 : block_allocate(bytes, callers, &found);
    if (error)
        return error;
    *loan = found;
    lent += found.bytes;
    return 0;
}

void memory_return(struct loan *loan)
{
    if (!loan->base)
        return;
    spares[spare_count++] = *loan;
    lent -= loan->bytes;
    refused_bytes = lent ? refused_bytes : INT64_MAX;
    *loan = (struct loan){0};
}

void memory_trim(void)
{
    spares_reduce(0, 0);
}

bool memory_wants_lull(void)
{
    return wants_lull;
}

void memory_tend(void)
{
    if (wants_lull && is_lull()) {
        spares_reduce(hoard, MAX_SPARES);
        wants_lull = false;
    }
}

int64_t memory_held_bytes(void)
{
    return held;
}
