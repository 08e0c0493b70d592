/* A whole file, mapped for reading. */
#pragma once

#include <stddef.h>
#include <sys/types.h>

struct image {
    const char *bytes;
    size_t size; /* 0 if the file cannot be mapped */
    mode_t mode;
};

/* Returns 0 or -errno. The image can be closed in either case. */
int image_open(struct image *image, const char *path);
void image_close(struct image *image);
