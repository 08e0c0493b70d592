/* A fixed array under one mutex, searched linearly. */
#include "client/connect/region_table.h"

struct client_region regions[MAX_REGIONS];
pthread_mutex_t regions_lock = PTHREAD_MUTEX_INITIALIZER;

/* The filled slots. It is read without the lock, so that a search of an empty table takes none. */
static _Atomic int region_count;

int region_table_add(struct client_region region)
{
    pthread_mutex_lock(&regions_lock);
    int index = REGION_STAGING + 1;
    while (index < MAX_REGIONS && regions[index].base)
        index++;
    if (index < MAX_REGIONS) {
        regions[index] = region;
        region_count++;
    }
    pthread_mutex_unlock(&regions_lock);
    return index < MAX_REGIONS ? index : REGION_STAGING;
}

int region_table_find(const void *start, size_t bytes, struct client_region *found)
{
    if (!region_count)
        return REGION_STAGING;
    int index = MAX_REGIONS - 1;
    pthread_mutex_lock(&regions_lock);
    for (; index > REGION_STAGING; index--) {
        size_t offset = (uintptr_t)start - (uintptr_t)regions[index].base;
        if (offset < regions[index].bytes && bytes <= regions[index].bytes - offset)
            break;
    }
    *found = regions[index];
    pthread_mutex_unlock(&regions_lock);
    return index;
}

void region_table_remove(struct client_region *region)
{
    kept_fd_close(&region->file);
    *region = (struct client_region){0};
    region_count--;
}
