/* Interprets a library's dynamic section and symbols for the server. The loader needs no section
 * headers, so a file without them is valid, and is taken to ask for nothing. */
#include "server/nvidia/linkage.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>

/* Whether the file is long enough for every segment that the loader would map. */
static bool segments_are_whole(const struct elf_file *file)
{
    Elf64_Phdr segment;
    for (uint32_t i = 0; i < file->segment_count; i++)
        if (!elf_read_segment(file, i, &segment) ||
            segment.p_offset + segment.p_filesz > file->bytes)
            return false;
    return true;
}

int linkage_read(const char *path, struct linkage *linkage)
{
    *linkage = (struct linkage){0};
    struct elf_file file;
    int error = elf_open(&file, path);
    if (!error && !segments_are_whole(&file))
        error = -ENOEXEC;
    if (!error) {
        linkage->tag_table = elf_table_read(&file, SHT_DYNAMIC);
        linkage->symbol_table = elf_table_read(&file, SHT_DYNSYM);
    }
    elf_close(&file);
    return error;
}

void linkage_free(struct linkage *linkage)
{
    elf_table_free(&linkage->tag_table);
    elf_table_free(&linkage->symbol_table);
}

const char *linkage_needed(const struct linkage *linkage, const char *stem)
{
    return elf_table_find_tag(&linkage->tag_table, DT_NEEDED, stem);
}

const char *linkage_search_path(const struct linkage *linkage)
{
    const char *list = elf_table_find_tag(&linkage->tag_table, DT_RUNPATH, "");
    list = list ? list : elf_table_find_tag(&linkage->tag_table, DT_RPATH, "");
    return list ? list : "";
}

const char *linkage_unresolved(const struct linkage *linkage, const char *stem, void *handle)
{
    const struct elf_table *table = &linkage->symbol_table;
    for (size_t i = 0; i < table->count; i++) {
        const Elf64_Sym *symbol = &table->symbols[i];
        if (symbol->st_shndx != SHN_UNDEF || ELF64_ST_BIND(symbol->st_info) == STB_WEAK)
            continue;
        const char *name = elf_table_string(table, symbol->st_name);
        if (strncmp(name, stem, strlen(stem)) == 0 && !dlsym(handle, name))
            return name;
    }
    return NULL;
}
