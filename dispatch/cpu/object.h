/* One loaded ELF object, read from memory. This stands in for dlsym and dladdr, which would wait
 * for the loader's lock: dlopen holds that for as long as a constructor runs. The caller keeps the
 * object from being unloaded. base/elf_file.h reads files on disk. */
#pragma once

#include <link.h>

#include "cpu/abi.h"

struct object {
    const char *path, *soname; /* each is "" if the object has none */
    uintptr_t base;            /* the load bias, which is added to the file's addresses */
    const Elf64_Phdr *segments;
    int segment_count;
    const Elf64_Dyn *dynamic;
    const char *strings;
    const Elf64_Sym *symbols;
    const uint32_t *gnu_hash, *hash; /* DT_GNU_HASH and DT_HASH; either may be NULL */
    const uint16_t *versions;        /* DT_VERSYM, or NULL */
};

/* An import slot: a word in the GOT or in data, where the loader stores a symbol's address. */
struct slot_import {
    const char *name;
    _Atomic cpu_function *slot;
    bool is_call; /* a PLT slot: the object only calls through it, and never copies it */
};

struct object object_read(const struct dl_phdr_info *info);

/* The function that this object itself exports under the name, or NULL. */
cpu_function object_find(const struct object *object, const char *name);

bool object_holds(const struct object *object, const void *address);

/* The object's DT_NEEDED name at this index, or NULL past the last. */
const char *object_needs(const struct object *object, int index);

/* Whether a DT_NEEDED name is the object's soname, or has the same file name as its path. */
bool object_has_name(const struct object *object, const char *name);

/* Whether `name`, in the object's directory, is a link to the object's file. conda's liblapack.so.3
 * is such a link to OpenBLAS. */
bool object_has_alias(const struct object *object, const char *name);

/* Calls `visit` for each import slot that the object's relocations name. */
void object_visit_imports(const struct object *object,
                          void (*visit)(void *argument, struct slot_import import), void *argument);

/* Whether the slot is bound lazily, and no call has gone through it yet. */
bool object_slot_is_unbound(const struct object *object, struct slot_import import);

/* Calls object_redirect for each of the object's import slots for this name. */
void object_redirect_name(const struct object *object, const char *name, cpu_function target);

/* Stores `target` in one of the object's import slots, lifting RELRO's protection for the store. It
 * does nothing if that is not safe, as when the loader is still relocating the object. */
void object_redirect(const struct object *object, _Atomic cpu_function *slot, cpu_function target);
