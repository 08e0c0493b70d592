/* Reads whole sections into memory, so that a damaged file can at worst give wrong names. */
#include "cli/dynamic.h"

#include <elf.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/sizes.h"
#include "cli/commands.h"

#define LARGEST_SECTION_BYTES (256 * MIB)

/* It has a zero byte after its end, and is empty if it could not be read. */
struct piece {
    void *data;
    size_t bytes;
};

static struct piece piece_read(int fd, uint64_t offset, uint64_t bytes)
{
    size_t wanted = bytes <= LARGEST_SECTION_BYTES ? bytes : 0;
    struct piece piece = {allocated(calloc(wanted + 1, 1))};
    if (pread(fd, piece.data, wanted, (off_t)offset) == (ssize_t)wanted)
        piece.bytes = wanted;
    return piece;
}

static char *string_copy(struct piece strings, uint64_t offset)
{
    return text_make("%s", offset < strings.bytes ? (char *)strings.data + offset : "");
}

static char **symbols_list(struct piece table, struct piece strings, bool defined)
{
    const Elf64_Sym *symbols = table.data;
    size_t count = table.bytes / sizeof *symbols;
    char **list = allocated(calloc(count + 1, sizeof *list));
    for (size_t i = 0, listed = 0; i < count; i++)
        if ((symbols[i].st_shndx != SHN_UNDEF) == defined)
            list[listed++] = string_copy(strings, symbols[i].st_name);
    return list;
}

static void tags_read(struct dynamic *dynamic, struct piece table, struct piece strings)
{
    const Elf64_Dyn *tags = table.data;
    const Elf64_Dyn *rpath = NULL;
    bool has_runpath = false;
    /* Only a program has DT_DEBUG. */
    dynamic->is_library = table.bytes > 0;
    for (size_t i = 0; i < table.bytes / sizeof *tags; i++) {
        rpath = tags[i].d_tag == DT_RPATH ? &tags[i] : rpath;
        has_runpath |= tags[i].d_tag == DT_RUNPATH;
        dynamic->is_library &= tags[i].d_tag != DT_DEBUG;
    }
    if (rpath && !has_runpath)
        dynamic->rpath = string_copy(strings, rpath->d_un.d_val);
}

/* The first section of a type, and the strings that it refers to. */
static void section_read(int fd, struct piece sections, uint32_t type, struct piece found[2])
{
    static const Elf64_Shdr none;
    const Elf64_Shdr *headers = sections.data;
    size_t count = sections.bytes / sizeof *headers;
    size_t at = 0;
    while (at < count && headers[at].sh_type != type)
        at++;
    const Elf64_Shdr *table = at < count ? &headers[at] : &none;
    const Elf64_Shdr *strings = table->sh_link < count ? &headers[table->sh_link] : &none;
    found[0] = piece_read(fd, table->sh_offset, table->sh_size);
    found[1] = piece_read(fd, strings->sh_offset, strings->sh_size);
}

/* The table of sections. */
static struct piece sections_read(int fd)
{
    Elf64_Ehdr header = {0};
    bool is_elf = pread(fd, &header, sizeof header, 0) == sizeof header &&
                  memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 &&
                  header.e_ident[EI_CLASS] == ELFCLASS64;
    return piece_read(fd, header.e_shoff, is_elf ? header.e_shnum * sizeof(Elf64_Shdr) : 0);
}

struct dynamic dynamic_read(const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct piece sections = sections_read(fd);
    struct piece symbols[2];
    struct piece tags[2];
    section_read(fd, sections, SHT_DYNSYM, symbols);
    section_read(fd, sections, SHT_DYNAMIC, tags);
    struct dynamic dynamic = {symbols_list(symbols[0], symbols[1], false),
                              symbols_list(symbols[0], symbols[1], true),
                              .is_elf = sections.bytes > 0};
    tags_read(&dynamic, tags[0], tags[1]);
    for (int i = 0; i < 2; i++) {
        free(symbols[i].data);
        free(tags[i].data);
    }
    free(sections.data);
    if (fd >= 0)
        close(fd);
    return dynamic;
}

static bool relocations_name(struct piece table, const struct piece symbols[2], const char *name)
{
    const Elf64_Rela *relocations = table.data;
    const Elf64_Sym *list = symbols[0].data;
    for (size_t i = 0; i < table.bytes / sizeof *relocations; i++) {
        size_t at = ELF64_R_SYM(relocations[i].r_info);
        if (at < symbols[0].bytes / sizeof *list && list[at].st_name < symbols[1].bytes &&
            strcmp((char *)symbols[1].data + list[at].st_name, name) == 0)
            return true;
    }
    return false;
}

bool dynamic_relocates(const char *path, const char *symbol)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct piece sections = sections_read(fd);
    struct piece symbols[2];
    section_read(fd, sections, SHT_DYNSYM, symbols);
    const Elf64_Shdr *headers = sections.data;
    bool relocates = false;
    for (size_t i = 0; i < sections.bytes / sizeof *headers && !relocates; i++) {
        if (headers[i].sh_type != SHT_RELA)
            continue;
        struct piece table = piece_read(fd, headers[i].sh_offset, headers[i].sh_size);
        relocates = relocations_name(table, symbols, symbol);
        free(table.data);
    }
    free(symbols[0].data);
    free(symbols[1].data);
    free(sections.data);
    if (fd >= 0)
        close(fd);
    return relocates;
}

static void list_free(char **list)
{
    for (char **symbol = list; *symbol; symbol++)
        free(*symbol);
    free(list);
}

void dynamic_free(struct dynamic *dynamic)
{
    list_free(dynamic->imports);
    list_free(dynamic->exports);
    free(dynamic->rpath);
}
