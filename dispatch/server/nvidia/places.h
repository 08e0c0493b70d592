/* The places where people have NVIDIA's libraries, in the order in which they are tried. A place is
 * one installation, which may have several folders. */
#pragma once

#include "server/nvidia/folders.h"

struct cuda_place {
    char name[PATH_MAX]; /* for people */
    struct folders folders;
    /* The dynamic loader's own search. The folders are then those that it tries before its cache.
     */
    bool is_loader;
};

/* Notes blasmux's prefix and the working directory, so it must come before any chdir. */
void places_anchor(void);

/* The folder above the one that holds blasmuxd. */
const char *places_prefix(void);

/* Visits places until `visit` returns true, and returns whether it did. The file system is read
 * only for those that are reached. `search_path` is that of the module at the path `module`. */
bool places_walk(const char *module, const char *search_path,
                 bool (*visit)(const struct cuda_place *place, void *argument), void *argument);
