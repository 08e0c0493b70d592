/* The places where people have NVIDIA's libraries, in the order in which they are tried. A place is
 * one installation, which may have several folders. */
#pragma once

#include "server/nvidia/folders.h"

struct cuda_place {
    char name[PATH_MAX]; /* for messages */
    struct folders folders;
    /* This place is the dynamic loader's own search. `folders` are then those that the loader tries
     * before ldconfig's cache. */
    bool is_loader;
};

/* Records blasmux's prefix and the working directory. Call it before any chdir. */
void places_init(void);

/* The folder above the one that holds blasmuxd. */
const char *places_prefix(void);

/* Visits places until `visit` returns true, and returns whether it did. The file system is read
 * only for the places that are reached. `search_path` is the RUNPATH or RPATH of our module at the
 * path `module`. */
bool places_walk(const char *module, const char *search_path,
                 bool (*visit)(const struct cuda_place *place, void *argument), void *argument);
