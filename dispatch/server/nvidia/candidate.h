/* One of NVIDIA's libraries as one place has it, from finding its file to loading a module with it.
 * A function that fails says why in `trouble`, and leaves nothing loaded. */
#pragma once

#include "server/nvidia/linkage.h"
#include "server/nvidia/places.h"

enum { MAX_DEPENDENCIES = 3 };

struct candidate {
    const struct cuda_place *place;
    /* A path is empty where only the loader knows it. */
    char path[PATH_MAX];
    char dependencies[MAX_DEPENDENCIES][PATH_MAX]; /* the other libraries that it needs */
    struct linkage linkage;
    char trouble[PATH_MAX];
};

/* Reads files, and loads none. Gives -ENOENT if the place lacks the library, and -ENOEXEC if that
 * is damaged, lacks a companion, or needs another cuBLAS than `blas_soname`. Close it either way.
 */
int candidate_open(struct candidate *candidate, const struct cuda_place *place, const char *soname,
                   const char *blas_soname);
void candidate_close(struct candidate *candidate);

/* Whether the cuBLAS of a loaded module has all that the candidate calls. */
bool candidate_suits(struct candidate *candidate, void *blas_module);

/* Returns the handle of the module, bound to the candidate, or NULL. dlclose unloads both. */
void *candidate_load(struct candidate *candidate, const char *module);
