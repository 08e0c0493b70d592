/* What a program or a shared library on disk tells the dynamic linker. */
#pragma once

#include "base/elf_file.h"

struct dynamic {
    /* The names of the undefined and of the defined dynamic symbols. Each list ends in NULL. */
    const char **imports, **exports;
    const char *rpath; /* DT_RPATH; NULL if there is none, or DT_RUNPATH overrides it */
    bool is_elf, is_library;
    struct elf_table symbol_table, tag_table; /* own the strings above */
};

/* Anything but a 64-bit ELF file with a section table gives empty lists. */
struct dynamic dynamic_read(const char *path);
void dynamic_free(struct dynamic *dynamic);

/* Whether the file has a relocation against this symbol. The dynamic linker then looks the symbol
 * up, so a preload can interpose it even if the file defines it. */
bool dynamic_relocates(const char *path, const char *symbol);
