/* Reads an ELF file's dynamic section and symbols. They are copied into memory, so that a damaged
 * file can at worst give wrong names. */
#include "server/nvidia/linkage.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/sizes.h"

#define LARGEST_PART_BYTES (64 * MIB)

/* With a zero byte after its end, or NULL. */
static void *part_read(int fd, uint64_t offset, uint64_t bytes)
{
    void *part = bytes <= LARGEST_PART_BYTES ? calloc(bytes + 1, 1) : NULL;
    if (part && pread(fd, part, bytes, (off_t)offset) == (ssize_t)bytes)
        return part;
    free(part);
    return NULL;
}

static bool segments_are_whole(int fd, const Elf64_Ehdr *header)
{
    struct stat file;
    Elf64_Phdr *segments = part_read(fd, header->e_phoff, header->e_phnum * sizeof *segments);
    bool whole = segments && fstat(fd, &file) == 0;
    for (int i = 0; whole && i < header->e_phnum; i++)
        whole = segments[i].p_offset + segments[i].p_filesz <= (uint64_t)file.st_size;
    free(segments);
    return whole;
}

/* The loader needs no section headers, so a file without them is taken to ask for nothing. */
static void sections_read(int fd, const Elf64_Ehdr *header, struct linkage *linkage)
{
    Elf64_Shdr *sections = part_read(fd, header->e_shoff, header->e_shnum * sizeof *sections);
    for (int i = 0; sections && i < header->e_shnum; i++) {
        const Elf64_Shdr *section = &sections[i];
        if (section->sh_type == SHT_DYNSYM && !linkage->symbols) {
            linkage->symbols = part_read(fd, section->sh_offset, section->sh_size);
            linkage->symbol_count = linkage->symbols ? section->sh_size / sizeof(Elf64_Sym) : 0;
        } else if (section->sh_type == SHT_DYNAMIC && !linkage->tags && !linkage->strings &&
                   section->sh_link < header->e_shnum) {
            const Elf64_Shdr *strings = &sections[section->sh_link];
            linkage->tags = part_read(fd, section->sh_offset, section->sh_size);
            linkage->tag_count = linkage->tags ? section->sh_size / sizeof(Elf64_Dyn) : 0;
            linkage->strings = part_read(fd, strings->sh_offset, strings->sh_size);
            linkage->string_bytes = linkage->strings ? strings->sh_size : 0;
        }
    }
    free(sections);
}

int linkage_read(const char *path, struct linkage *linkage)
{
    *linkage = (struct linkage){0};
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return -errno;
    Elf64_Ehdr header;
    bool is_sound = pread(fd, &header, sizeof header, 0) == sizeof header &&
                    memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 &&
                    header.e_ident[EI_CLASS] == ELFCLASS64 && segments_are_whole(fd, &header);
    if (is_sound)
        sections_read(fd, &header, linkage);
    close(fd);
    return is_sound ? 0 : -ENOEXEC;
}

void linkage_free(struct linkage *linkage)
{
    free(linkage->strings);
    free(linkage->tags);
    free(linkage->symbols);
    *linkage = (struct linkage){0};
}

/* The string at an offset if it starts with `stem`, or NULL. */
static const char *string_match(const struct linkage *linkage, uint64_t offset, const char *stem)
{
    const char *text = offset < linkage->string_bytes ? linkage->strings + offset : NULL;
    return text && strncmp(text, stem, strlen(stem)) == 0 ? text : NULL;
}

static const char *tag_find(const struct linkage *linkage, int64_t tag, const char *stem)
{
    const char *text = NULL;
    for (size_t i = 0; i < linkage->tag_count && !text; i++)
        if (linkage->tags[i].d_tag == tag)
            text = string_match(linkage, linkage->tags[i].d_un.d_val, stem);
    return text;
}

const char *linkage_needed(const struct linkage *linkage, const char *stem)
{
    return tag_find(linkage, DT_NEEDED, stem);
}

const char *linkage_search_path(const struct linkage *linkage)
{
    const char *list = tag_find(linkage, DT_RUNPATH, "");
    list = list ? list : tag_find(linkage, DT_RPATH, "");
    return list ? list : "";
}

const char *linkage_unresolved(const struct linkage *linkage, const char *stem, void *provider)
{
    for (size_t i = 0; i < linkage->symbol_count; i++) {
        const Elf64_Sym *symbol = &linkage->symbols[i];
        if (symbol->st_shndx != SHN_UNDEF || ELF64_ST_BIND(symbol->st_info) == STB_WEAK)
            continue;
        const char *name = string_match(linkage, symbol->st_name, stem);
        if (name && !dlsym(provider, name))
            return name;
    }
    return NULL;
}
