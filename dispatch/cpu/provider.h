/* A provider is a loaded CPU library, as the source of one family of names (abi.h). */
#pragma once

#include "cpu/loaded.h"
#include "routines/call.h"

/* The bits in a library's integers. */
enum width { WIDTH_UNKNOWN, WIDTH_32, WIDTH_64 };

/* A provider is never freed, but is useful only while its library stays loaded. */
struct provider {
    struct provider *next;
    uint64_t identity;   /* a hash of the library and its dependencies, as they are loaded */
    const void *address; /* in the library */
    enum abi abi;
    bool has_gemm;     /* the library itself defines dgemm_, not only one of its dependencies */
    bool is_numerical; /* it is a BLAS or a LAPACK, and does not just define xerbla_ or a helper */
    _Atomic enum width width; /* valid once was_probed is set */
    _Atomic bool was_probed, threads_were_sought;
    _Atomic cpu_function thread_query; /* valid once threads_were_sought is set; may be NULL */
    _Atomic cpu_function routines[ROUTINE_COUNT][TYPE_COUNT]; /* provider_routine's cache */
    char path[];
};

/* For a visitor: the object's provider, which is made at its first use. NULL if there is no
 * memory. */
struct provider *provider_of(const struct process *process, int object, enum abi abi);

/* The rest are not for a visitor. */

/* The provider of the library that holds the address. NULL if none does, or there is no memory. */
struct provider *provider_at(const void *address, enum abi abi);

/* Looks a name up in the library and in its dependencies, since Debian's libblas.so.3 may be a thin
 * wrapper of libopenblas. `name` already has the family's prefix and suffix. Returns NULL if it is
 * not found, and never a function of blasmux. */
cpu_function provider_find(const struct provider *provider, const char *name);

/* provider_find for a routine's Fortran name. A routine that is found is cached. */
cpu_function provider_routine(struct provider *provider, enum routine routine, enum type type);

bool provider_is_openblas(const struct provider *provider);

/* How many threads the library would use now, or 0 if it does not say. */
int provider_thread_count(struct provider *provider);
