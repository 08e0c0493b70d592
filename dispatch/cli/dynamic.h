/* What a program or a shared library tells the dynamic linker. */
#pragma once

#include <stdbool.h>

struct dynamic {
    char **imports, **exports; /* lists of symbols, which end in NULL */
    char *rpath;               /* DT_RPATH, unless DT_RUNPATH overrides it; or NULL */
    bool is_elf, is_library;
};

/* Anything but a 64-bit ELF file with a table of sections gives empty lists. */
struct dynamic dynamic_read(const char *path);
void dynamic_free(struct dynamic *dynamic);

/* Whether the file has the dynamic linker look this symbol up, though it may define it too. */
bool dynamic_relocates(const char *path, const char *symbol);
