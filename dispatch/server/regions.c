/* Maps and pins clients' regions, and keeps each for as long as a step may read it. */
#include "server/regions.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/pages.h"

/* A region, mapped and pinned once however many channels use it. */
static struct mapping {
    struct mapping *next;
    ino_t inode;
    struct region region;
    int users;
} * mappings;

/* A region that a channel has given up, but that its current call may still read. */
static struct forgotten_region {
    struct forgotten_region *next;
    const struct client *client;
    /* client->totals.calls at that time, which changes when the call ends. */
    int64_t calls;
    char *host;
} * forgotten_regions;

static void mapping_release(const char *host)
{
    struct mapping **link = &mappings;
    while (*link && (*link)->region.host != host)
        link = &(*link)->next;
    struct mapping *mapping = *link;
    if (!mapping || --mapping->users > 0)
        return;
    device->unpin(mapping->region.host, mapping->region.bytes);
    munmap(mapping->region.host, (size_t)mapping->region.bytes);
    server.region_bytes -= mapping->region.bytes;
    *link = mapping->next;
    free(mapping);
}

static struct mapping *mapping_obtain(int fd)
{
    struct stat file;
    int seals = fcntl(fd, F_GET_SEALS);
    if (seals < 0 || !(seals & F_SEAL_SHRINK) || fstat(fd, &file) != 0)
        return NULL;
    for (struct mapping *mapping = mappings; mapping; mapping = mapping->next)
        if (mapping->inode == file.st_ino)
            return mapping;
    /* Pinned pages cannot be swapped or reclaimed, so all regions together may take at most half of
     * the machine's memory. */
    if (file.st_size > sysconf(_SC_PHYS_PAGES) / 2 * sysconf(_SC_PAGESIZE) - server.region_bytes)
        return NULL;
    char *host = pages_map(fd, file.st_size, PROT_READ | PROT_WRITE, 0);
    if (host == MAP_FAILED)
        return NULL;
    struct mapping *mapping = malloc(sizeof *mapping);
    char *on_device = mapping ? device->pin(host, file.st_size) : NULL;
    if (!on_device) {
        munmap(host, (size_t)file.st_size);
        free(mapping);
        return NULL;
    }
    *mapping = (struct mapping){mappings, file.st_ino, {host, on_device, file.st_size}, 0};
    server.region_bytes += file.st_size;
    return mappings = mapping;
}

enum reason region_share(struct client *client, int index, int fd, bool scratch)
{
    region_forget(client, index);
    struct mapping *mapping = client->regions[index].bytes ? NULL : mapping_obtain(fd);
    if (!mapping)
        return REASON_NO_MEMORY;
    mapping->users++;
    server_lock();
    client->regions[index] = mapping->region;
    client->regions[index].scratch = scratch;
    server_unlock();
    return REASON_NONE;
}

void region_forget(struct client *client, int index)
{
    struct forgotten_region *forgotten =
        client->regions[index].bytes ? malloc(sizeof *forgotten) : NULL;
    if (!forgotten)
        return;
    server_lock();
    *forgotten = (struct forgotten_region){forgotten_regions, client, client->totals.calls,
                                           client->regions[index].host};
    client->regions[index] = (struct region){0};
    server_unlock();
    forgotten_regions = forgotten;
}

/* Called with the lock. Whether the call that might read the region has ended. */
static bool forgotten_is_unused(const struct forgotten_region *forgotten)
{
    return forgotten->client->phase == PHASE_IDLE ||
           forgotten->client->totals.calls != forgotten->calls;
}

bool regions_await_unpinning(void)
{
    return forgotten_regions != NULL;
}

bool regions_can_unpin(void)
{
    const struct forgotten_region *forgotten = forgotten_regions;
    while (forgotten && !forgotten_is_unused(forgotten))
        forgotten = forgotten->next;
    return forgotten != NULL;
}

void regions_sweep(void)
{
    for (struct forgotten_region **link = &forgotten_regions; *link;) {
        struct forgotten_region *forgotten = *link;
        server_lock();
        bool unused = forgotten_is_unused(forgotten);
        server_unlock();
        if (unused) {
            mapping_release(forgotten->host);
            *link = forgotten->next;
            free(forgotten);
        } else {
            link = &forgotten->next;
        }
    }
}

void regions_release(const struct client *client)
{
    regions_sweep();
    for (int i = REGION_STAGING + 1; i < MAX_REGIONS; i++)
        mapping_release(client->regions[i].host);
}
