/* What a shared library asks of the loader, read from its file without loading it. */
#pragma once

#include "base/elf_file.h"

struct linkage {
    struct elf_table tag_table, symbol_table; /* the dynamic section, and the dynamic symbols */
};

/* Returns 0 or -errno. The error is -ENOEXEC for a file that is not ELF or is cut short, on which
 * dlopen could raise SIGBUS. After a failure the linkage is empty. */
int linkage_read(const char *path, struct linkage *linkage);
void linkage_free(struct linkage *linkage);

/* The first DT_NEEDED that starts with `stem`, or NULL. */
const char *linkage_needed(const struct linkage *linkage, const char *stem);

/* The library's DT_RUNPATH, or else its DT_RPATH, or "". */
const char *linkage_search_path(const struct linkage *linkage);

/* The first undefined symbol that starts with `stem`, is not weak, and is not found by dlsym in
 * `handle`. NULL if there is none. */
const char *linkage_unresolved(const struct linkage *linkage, const char *stem, void *handle);
