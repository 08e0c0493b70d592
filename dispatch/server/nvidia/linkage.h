/* What a shared library asks of the loader, read from its file without loading it. */
#pragma once

#include <elf.h>
#include <stddef.h>

struct linkage {
    char *strings;
    Elf64_Dyn *tags;
    Elf64_Sym *symbols;
    size_t string_bytes, tag_count, symbol_count;
};

/* Gives -ENOEXEC for a file that is not ELF or is cut short, on which dlopen could raise SIGBUS.
 * After a failure the linkage is empty. */
int linkage_read(const char *path, struct linkage *linkage);
void linkage_free(struct linkage *linkage);

/* The first DT_NEEDED that starts with `stem`, or NULL. */
const char *linkage_needed(const struct linkage *linkage, const char *stem);

/* Its DT_RUNPATH or DT_RPATH, or "". */
const char *linkage_search_path(const struct linkage *linkage);

/* A symbol that starts with `stem`, that it cannot do without, and that a dlopen handle does not
 * provide; or NULL. */
const char *linkage_unresolved(const struct linkage *linkage, const char *stem, void *provider);
