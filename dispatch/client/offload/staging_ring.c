/* A piece never wraps around the ring buffer's end: the bytes left there are skipped. */
#include "client/offload/staging_ring.h"

#include <string.h>

bool ring_allocate(struct staging_ring *ring, const struct plan_piece *piece, int64_t element_bytes)
{
    int64_t width = piece->block.rows * element_bytes;
    int64_t pitch = plan_pitch(width);
    int64_t bytes = round_up(pitch * piece->block.cols, STAGING_ALIGNMENT);
    if (!ring->used)
        ring->head = 0;
    int64_t skipped = ring->head + bytes > ring->size ? ring->size - ring->head : 0;
    if (ring->used + skipped + bytes > ring->size)
        return false;
    int64_t start = (ring->head + skipped) % ring->size;
    struct ring_entry *entry = &ring->entries[ring->staged % RING_STEPS];
    entry->taken_bytes = skipped + bytes;
    ring->used += entry->taken_bytes;
    ring->head = start + bytes;
    entry->copy = (struct wire_copy){REGION_STAGING,       ring->base + start,  pitch,
                                     piece->device_offset, piece->device_pitch, width,
                                     piece->block.cols};
    return true;
}

/* Turns a 2D copy into a contiguous one where the pitches allow, since that crosses the link
 * faster. Padding is copied too only in staging, never in a region. */
static struct wire_copy copy_flatten(struct wire_copy copy, const struct plan_piece *piece)
{
    if (piece->linear && copy.host_pitch == copy.device_pitch &&
        (copy.region == REGION_STAGING || copy.host_pitch == copy.width)) {
        copy.width += (copy.height - 1) * copy.host_pitch;
        copy.host_pitch = copy.device_pitch = copy.width;
        copy.height = 1;
    }
    return copy;
}

struct step *ring_post(struct staging_ring *ring, struct step steps[RING_STEPS])
{
    const struct plan_piece *piece = &ring->pieces[ring->posted % LOOKAHEAD];
    struct step *step = &steps[ring->posted % RING_STEPS];
    memcpy(step->after, piece->after, sizeof step->after);
    step->copy = copy_flatten(ring->entries[ring->posted % RING_STEPS].copy, piece);
    ring->posted++;
    return step;
}
