/* Reads with pread and maps nothing, so a file that is cut short raises no SIGBUS, and a large one
 * takes no address space. */
#include "base/elf_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool range_is_inside(const struct elf_file *file, uint64_t offset, uint64_t bytes)
{
    return offset <= file->bytes && bytes <= file->bytes - offset;
}

int elf_open(struct elf_file *file, const char *path)
{
    /* O_NONBLOCK, since opening a FIFO would wait for a writer. */
    *file = (struct elf_file){open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)};
    struct stat status;
    if (file->fd < 0 || fstat(file->fd, &status) != 0)
        return -errno;
    file->mode = status.st_mode;
    file->bytes = (uint64_t)status.st_size;
    Elf64_Ehdr *header = &file->header;
    if (pread(file->fd, header, sizeof *header, 0) != sizeof *header ||
        memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 || header->e_ident[EI_CLASS] != ELFCLASS64)
        return -ENOEXEC;
    file->segment_count = header->e_phnum;
    if (range_is_inside(file, header->e_shoff, header->e_shnum * sizeof(Elf64_Shdr)))
        file->section_count = header->e_shnum;
    return 0;
}

void elf_close(struct elf_file *file)
{
    if (file->fd >= 0)
        close(file->fd);
    file->fd = -1;
}

bool elf_read(const struct elf_file *file, uint64_t offset, void *into, size_t bytes)
{
    return range_is_inside(file, offset, bytes) &&
           pread(file->fd, into, bytes, (off_t)offset) == (ssize_t)bytes;
}

bool elf_read_segment(const struct elf_file *file, uint32_t index, Elf64_Phdr *segment)
{
    return index < file->segment_count &&
           elf_read(file, file->header.e_phoff + index * sizeof *segment, segment, sizeof *segment);
}

bool elf_read_section(const struct elf_file *file, uint32_t index, Elf64_Shdr *section)
{
    return index < file->section_count &&
           elf_read(file, file->header.e_shoff + index * sizeof *section, section, sizeof *section);
}

void *elf_copy_contents(const struct elf_file *file, const Elf64_Shdr *section, size_t *bytes)
{
    *bytes = 0;
    if (!range_is_inside(file, section->sh_offset, section->sh_size))
        return NULL;
    void *contents = calloc(section->sh_size + 1, 1);
    if (!contents || !elf_read(file, section->sh_offset, contents, section->sh_size)) {
        free(contents);
        return NULL;
    }
    *bytes = section->sh_size;
    return contents;
}

struct elf_table elf_table_read(const struct elf_file *file, uint32_t type)
{
    struct elf_table table = {0};
    Elf64_Shdr section;
    for (uint32_t i = 0; elf_read_section(file, i, &section); i++) {
        if (section.sh_type != type)
            continue;
        size_t bytes = 0;
        table.entries = elf_copy_contents(file, &section, &bytes);
        table.count = bytes / (type == SHT_DYNAMIC ? sizeof *table.tags : sizeof *table.symbols);
        Elf64_Shdr strings;
        if (elf_read_section(file, section.sh_link, &strings))
            table.strings = elf_copy_contents(file, &strings, &table.string_bytes);
        break;
    }
    return table;
}

void elf_table_free(struct elf_table *table)
{
    free(table->entries);
    free(table->strings);
    *table = (struct elf_table){0};
}

const char *elf_table_string(const struct elf_table *table, uint64_t offset)
{
    return offset < table->string_bytes ? table->strings + offset : "";
}

const char *elf_table_find_tag(const struct elf_table *dynamic, int64_t tag, const char *prefix)
{
    for (size_t i = 0; i < dynamic->count; i++) {
        if (dynamic->tags[i].d_tag != tag)
            continue;
        const char *text = elf_table_string(dynamic, dynamic->tags[i].d_un.d_val);
        if (strncmp(text, prefix, strlen(prefix)) == 0)
            return text;
    }
    return NULL;
}
