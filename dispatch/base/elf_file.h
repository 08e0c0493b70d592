/* Reads a 64-bit ELF file on disk, without loading it. Every read is checked against the file's
 * length, so a damaged file can at worst give wrong names. cpu/object.h reads loaded objects. */
#pragma once

#include <elf.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

struct elf_file {
    int fd;
    mode_t mode;
    uint64_t bytes;    /* the file's length */
    Elf64_Ehdr header; /* the file's first bytes, even if it is not ELF, padded with zeros */
    /* Both are 0 unless the file is 64-bit ELF. A section table that is cut short counts as 0. */
    uint32_t segment_count, section_count;
};

/* Returns 0, -ENOEXEC if the file is not 64-bit ELF, or -errno if it cannot be opened. Call
 * elf_close in every case. */
int elf_open(struct elf_file *file, const char *path);
void elf_close(struct elf_file *file);

/* These three allocate nothing. They return false if what is asked for is not all in the file. */
bool elf_read(const struct elf_file *file, uint64_t offset, void *into, size_t bytes);
bool elf_read_segment(const struct elf_file *file, uint32_t index, Elf64_Phdr *segment);
bool elf_read_section(const struct elf_file *file, uint32_t index, Elf64_Shdr *section);

/* A section's contents, copied to the heap and followed by a zero byte. The caller frees them.
 * Returns NULL, and sets `bytes` to 0, if they cannot be read or there is no memory. */
void *elf_copy_contents(const struct elf_file *file, const Elf64_Shdr *section, size_t *bytes);

/* A symbol table or the dynamic section, with the string table that it refers to. */
struct elf_table {
    union {
        Elf64_Sym *symbols; /* SHT_SYMTAB and SHT_DYNSYM */
        Elf64_Dyn *tags;    /* SHT_DYNAMIC */
        void *entries;
    };
    size_t count;
    char *strings;
    size_t string_bytes;
};

/* Copies the first section of one of those three types to the heap. The table is empty if there is
 * no such section, or it cannot be read. */
struct elf_table elf_table_read(const struct elf_file *file, uint32_t type);
void elf_table_free(struct elf_table *table);

/* The string at `offset` in the table's strings, or "" if that is out of bounds. */
const char *elf_table_string(const struct elf_table *table, uint64_t offset);

/* In a dynamic section, the string of the first entry that has this tag and starts with `prefix`,
 * or NULL. A prefix of "" matches every entry, so it also tests whether a tag is present. */
const char *elf_table_find_tag(const struct elf_table *dynamic, int64_t tag, const char *prefix);
