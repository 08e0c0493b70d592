/* Interprets a file's dynamic symbols, dynamic section and relocations for the doctor. */
#include "cli/dynamic.h"

#include <stdlib.h>
#include <string.h>

#include "cli/commands.h"

static const char **symbols_list(const struct elf_table *table, bool defined)
{
    const char **list = allocated(calloc(table->count + 1, sizeof *list));
    for (size_t i = 0, listed = 0; i < table->count; i++)
        if ((table->symbols[i].st_shndx != SHN_UNDEF) == defined)
            list[listed++] = elf_table_string(table, table->symbols[i].st_name);
    return list;
}

struct dynamic dynamic_read(const char *path)
{
    struct elf_file file;
    elf_open(&file, path);
    struct dynamic dynamic = {.is_elf = file.section_count > 0,
                              .symbol_table = elf_table_read(&file, SHT_DYNSYM),
                              .tag_table = elf_table_read(&file, SHT_DYNAMIC)};
    elf_close(&file);
    dynamic.imports = symbols_list(&dynamic.symbol_table, false);
    dynamic.exports = symbols_list(&dynamic.symbol_table, true);
    const struct elf_table *tags = &dynamic.tag_table;
    if (!elf_table_find_tag(tags, DT_RUNPATH, ""))
        dynamic.rpath = elf_table_find_tag(tags, DT_RPATH, "");
    /* Only a program has DT_DEBUG. */
    dynamic.is_library = tags->count && !elf_table_find_tag(tags, DT_DEBUG, "");
    return dynamic;
}

void dynamic_free(struct dynamic *dynamic)
{
    free(dynamic->imports);
    free(dynamic->exports);
    elf_table_free(&dynamic->symbol_table);
    elf_table_free(&dynamic->tag_table);
}

/* `section` is of type SHT_RELA. */
static bool section_relocates(const struct elf_file *file, const Elf64_Shdr *section,
                              const struct elf_table *table, const char *symbol)
{
    size_t bytes = 0;
    Elf64_Rela *relocations = elf_copy_contents(file, section, &bytes);
    bool relocates = false;
    for (size_t i = 0; i < bytes / sizeof *relocations && !relocates; i++) {
        size_t index = ELF64_R_SYM(relocations[i].r_info);
        relocates = index < table->count &&
                    strcmp(elf_table_string(table, table->symbols[index].st_name), symbol) == 0;
    }
    free(relocations);
    return relocates;
}

bool dynamic_relocates(const char *path, const char *symbol)
{
    struct elf_file file;
    elf_open(&file, path);
    struct elf_table table = elf_table_read(&file, SHT_DYNSYM);
    bool relocates = false;
    Elf64_Shdr section;
    for (uint32_t i = 0; !relocates && elf_read_section(&file, i, &section); i++)
        relocates =
            section.sh_type == SHT_RELA && section_relocates(&file, &section, &table, symbol);
    elf_table_free(&table);
    elf_close(&file);
    return relocates;
}
