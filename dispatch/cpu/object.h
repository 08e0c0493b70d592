/* One loaded ELF object, read from memory. dlsym and dladdr would wait for the loader's lock, which
 * is held for as long as a constructor runs. The caller keeps the object from being unloaded. */
#pragma once

#include <link.h>

#include "cpu/abi.h"

struct object {
    const char *path, *soname; /* "" if it has none */
    uintptr_t base;
    const Elf64_Phdr *segments;
    int segment_count;
    const Elf64_Dyn *dynamic;
    const char *strings;
    const Elf64_Sym *symbols;
    const uint32_t *gnu_hash, *hash;
    const uint16_t *versions;
};

/* A word in which the loader puts a symbol's address. */
struct slot_import {
    const char *name;
    _Atomic cpu_function *slot;
    bool is_call; /* the object only calls through it, and so keeps no copy */
};

struct object object_read(const struct dl_phdr_info *info);

/* The function that this object itself exports under the name, or NULL. */
cpu_function object_find(const struct object *object, const char *name);

bool object_holds(const struct object *object, const void *address);

/* Its DT_NEEDED names in order, and then NULL. */
const char *object_needs(const struct object *object, int index);

/* Whether a DT_NEEDED name is its soname, its path or its file's name. */
bool object_has_name(const struct object *object, const char *name);

/* Whether the name is a link to it in its own directory, as conda's liblapack.so.3 is. */
bool object_has_alias(const struct object *object, const char *name);

void object_visit_imports(const struct object *object,
                          void (*visit)(void *argument, struct slot_import import), void *argument);

/* Whether the loader binds this slot at its first use, which has not come. */
bool object_slot_is_unbound(const struct object *object, struct slot_import import);

/* Points all its slots for this name at the target, as object_redirect does. */
void object_redirect_name(const struct object *object, const char *name, cpu_function target);

/* Writes to one of its slots. It may do nothing, as when the loader has yet to finish there. */
void object_redirect(const struct object *object, _Atomic cpu_function *slot, cpu_function target);
