/* A candidate is cuBLAS or cuSOLVER as one place (places.h) has it. These functions find its file,
 * check it, and load one of blasmux's modules against it. A function that fails writes the cause to
 * `trouble`, and leaves nothing loaded. */
#pragma once

#include "server/nvidia/linkage.h"
#include "server/nvidia/places.h"

enum { MAX_DEPENDENCIES = 3 };

struct candidate {
    const struct cuda_place *place;
    /* A path is empty if the file is left to the loader's own search, or is not needed. */
    char path[PATH_MAX];
    char dependencies[MAX_DEPENDENCIES][PATH_MAX]; /* cuBLASLt, nvJitLink and cuSPARSE */
    struct linkage linkage;
    char trouble[PATH_MAX];
};

/* Finds and checks the files, and loads none. Returns 0, or -ENOENT if the place lacks the library.
 * Returns -ENOEXEC if the library is damaged, lacks a dependency, or needs another cuBLAS than
 * `blas_soname`. Call candidate_close in every case. */
int candidate_open(struct candidate *candidate, const struct cuda_place *place, const char *soname,
                   const char *blas_soname);
void candidate_close(struct candidate *candidate);

/* Whether the cuBLAS that `blas_module` has loaded defines every cuBLAS symbol that the candidate
 * needs. */
bool candidate_suits(struct candidate *candidate, void *blas_module);

/* Loads the candidate, and then the module at the path `module`. Returns the module's handle, or
 * NULL. A dlclose of the handle unloads both. */
void *candidate_load(struct candidate *candidate, const char *module);
