/* Reads a loaded object's dynamic section: its symbol hash tables, dependencies and relocations. */
#include "cpu/object.h"

#include <limits.h>
#include <linux/futex.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifdef __x86_64__
enum { CALL_SLOT = R_X86_64_JUMP_SLOT, GOT_SLOT = R_X86_64_GLOB_DAT, DATA_SLOT = R_X86_64_64 };
#else
enum {
    CALL_SLOT = R_AARCH64_JUMP_SLOT,
    GOT_SLOT = R_AARCH64_GLOB_DAT,
    DATA_SLOT = R_AARCH64_ABS64
};
#endif

/* In DT_VERSYM: this is not the symbol's default version. */
enum { VERSION_HIDDEN = 0x8000 };

static void *address_in(const struct object *object, uintptr_t offset)
{
    return (union pointer){object->base + offset}.data;
}

/* The value of the dynamic entry with this tag, or 0. */
static uint64_t entry_value(const struct object *object, int64_t tag)
{
    for (const Elf64_Dyn *entry = object->dynamic; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

/* The table that a dynamic entry points to, or NULL. The loader has added the load bias to such
 * entries, unless the dynamic section is read-only, as the vDSO's is. */
static const void *entry_table(const struct object *object, int64_t tag)
{
    uint64_t value = entry_value(object, tag);
    void *absolute = (union pointer){value}.data;
    return !value || object_holds(object, absolute) ? absolute : address_in(object, value);
}

struct object object_read(const struct dl_phdr_info *info)
{
    struct object object = {info->dlpi_name, "", info->dlpi_addr, info->dlpi_phdr,
                            info->dlpi_phnum};
    for (int i = 0; i < object.segment_count; i++)
        if (object.segments[i].p_type == PT_DYNAMIC)
            object.dynamic = address_in(&object, object.segments[i].p_vaddr);
    object.strings = entry_table(&object, DT_STRTAB);
    object.symbols = entry_table(&object, DT_SYMTAB);
    object.gnu_hash = entry_table(&object, DT_GNU_HASH);
    object.hash = entry_table(&object, DT_HASH);
    object.versions = entry_table(&object, DT_VERSYM);
    if (object.strings)
        object.soname = object.strings + entry_value(&object, DT_SONAME);
    return object;
}

static bool symbol_defines(const struct object *object, uint32_t index, const char *name)
{
    const Elf64_Sym *symbol = &object->symbols[index];
    return symbol->st_shndx != SHN_UNDEF && ELF64_ST_BIND(symbol->st_info) != STB_LOCAL &&
           !(object->versions && (object->versions[index] & VERSION_HIDDEN)) &&
           strcmp(object->strings + symbol->st_name, name) == 0;
}

/* Looks a name up in DT_GNU_HASH, skipping its Bloom filter. The header holds the number of
 * buckets, the index of the first hashed symbol, and the filter's length in 64-bit words. Bit 0 of
 * a chain's word marks the chain's end. Returns the symbol's index, or STN_UNDEF. */
static uint32_t gnu_hash_search(const struct object *object, const char *name)
{
    uint32_t hash = 5381;
    for (const char *letter = name; *letter; letter++)
        hash = hash * 33 + (unsigned char)*letter;
    const uint32_t *header = object->gnu_hash;
    const uint32_t *buckets = header + 4 + 2 * (size_t)header[2];
    const uint32_t *chain = buckets + header[0];
    for (uint32_t index = header[0] ? buckets[hash % header[0]] : 0; index; index++) {
        uint32_t link = chain[index - header[1]];
        if ((link | 1) == (hash | 1) && symbol_defines(object, index, name))
            return index;
        if (link & 1)
            break;
    }
    return STN_UNDEF;
}

/* The same for the System V table, DT_HASH. */
static uint32_t hash_search(const struct object *object, const char *name)
{
    uint32_t hash = 0;
    for (const char *letter = name; *letter; letter++) {
        hash = (hash << 4) + (unsigned char)*letter;
        hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
    }
    const uint32_t *buckets = object->hash + 2;
    const uint32_t *chain = buckets + object->hash[0];
    uint32_t index = object->hash[0] ? buckets[hash % object->hash[0]] : STN_UNDEF;
    while (index && !symbol_defines(object, index, name))
        index = chain[index];
    return index;
}

cpu_function object_find(const struct object *object, const char *name)
{
    uint32_t index = object->gnu_hash ? gnu_hash_search(object, name)
                     : object->hash   ? hash_search(object, name)
                                      : STN_UNDEF;
    if (!index)
        return NULL;
    const Elf64_Sym *symbol = &object->symbols[index];
    cpu_function function = (union pointer){object->base + symbol->st_value}.function;
    if (ELF64_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC)
        return ((cpu_function(*)(uint64_t))function)(getauxval(AT_HWCAP));
    return function;
}

static const Elf64_Phdr *segment_holding(const struct object *object, uint32_t type,
                                         const void *address)
{
    for (int i = 0; i < object->segment_count; i++) {
        const Elf64_Phdr *segment = &object->segments[i];
        if (segment->p_type == type &&
            (uintptr_t)address - object->base - segment->p_vaddr < segment->p_memsz)
            return segment;
    }
    return NULL;
}

bool object_holds(const struct object *object, const void *address)
{
    return segment_holding(object, PT_LOAD, address) != NULL;
}

const char *object_needs(const struct object *object, int index)
{
    for (const Elf64_Dyn *entry = object->dynamic; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_NEEDED && index-- == 0)
            return object->strings + entry->d_un.d_val;
    return NULL;
}

bool object_has_name(const struct object *object, const char *name)
{
    return strcmp(name, object->soname) == 0 || strcmp(basename(name), basename(object->path)) == 0;
}

bool object_has_alias(const struct object *object, const char *name)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.*s%s", (int)(basename(object->path) - object->path),
             object->path, name);
    struct stat alias;
    struct stat own;
    return stat(path, &alias) == 0 && stat(object->path, &own) == 0 && alias.st_dev == own.st_dev &&
           alias.st_ino == own.st_ino;
}

void object_visit_imports(const struct object *object,
                          void (*visit)(void *argument, struct slot_import import), void *argument)
{
    static const int64_t tags[2][2] = {{DT_RELA, DT_RELASZ}, {DT_JMPREL, DT_PLTRELSZ}};
    for (int table = 0; table < 2; table++) {
        const Elf64_Rela *relocations = entry_table(object, tags[table][0]);
        uint64_t count =
            relocations ? entry_value(object, tags[table][1]) / sizeof *relocations : 0;
        /* DT_RELA starts with DT_RELACOUNT relative relocations, which name no symbol. */
        for (uint64_t i = table ? 0 : entry_value(object, DT_RELACOUNT); i < count; i++) {
            const Elf64_Rela *relocation = &relocations[i];
            uint64_t type = ELF64_R_TYPE(relocation->r_info);
            const Elf64_Sym *symbol = &object->symbols[ELF64_R_SYM(relocation->r_info)];
            if ((type == CALL_SLOT || type == GOT_SLOT || type == DATA_SLOT) &&
                relocation->r_offset % sizeof(cpu_function) == 0)
                visit(argument, (struct slot_import){object->strings + symbol->st_name,
                                                     address_in(object, relocation->r_offset),
                                                     type == CALL_SLOT});
        }
    }
}

/* An unbound slot points into the object's own PLT. A bound one can point into the object too, but
 * only at the object's own definition of the name. */
bool object_slot_is_unbound(const struct object *object, struct slot_import import)
{
    union pointer target = {.function = *import.slot};
    return import.is_call && object_holds(object, target.data) &&
           target.function != object_find(object, import.name);
}

/* Has the kernel add 0 to the word atomically, with FUTEX_WAKE_OP. That fails on a read-only page,
 * and unlike reading /proc/self/maps it needs no descriptor. */
static bool word_is_writable(void *word)
{
    return syscall(SYS_futex, word, FUTEX_WAKE_OP_PRIVATE, 0, NULL, word,
                   FUTEX_OP(FUTEX_OP_ADD, 0, FUTEX_OP_CMP_EQ, 0)) >= 0;
}

void object_redirect(const struct object *object, _Atomic cpu_function *slot, cpu_function target)
{
    uintptr_t page_bytes = getauxval(AT_PAGESZ);
    char *page = (char *)slot - (uintptr_t)slot % page_bytes;
    const Elf64_Phdr *segment = segment_holding(object, PT_LOAD, (void *)slot);
    if (!segment || !(segment->p_flags & PF_W))
        return;
    /* The loader makes the whole pages of RELRO read-only once it has relocated the object. If such
     * a page is still writable, the loader is not done with it, and it is left alone. */
    if (!segment_holding(object, PT_GNU_RELRO, page + page_bytes - 1)) {
        atomic_store(slot, target);
    } else if (!word_is_writable((void *)slot) &&
               mprotect(page, page_bytes, PROT_READ | PROT_WRITE) == 0) {
        atomic_store(slot, target);
        mprotect(page, page_bytes, PROT_READ);
    }
}

struct named_redirection {
    const struct object *object;
    const char *name;
    cpu_function target;
};

static void import_redirect(void *argument, struct slot_import import)
{
    const struct named_redirection *redirection = argument;
    if (strcmp(import.name, redirection->name) == 0)
        object_redirect(redirection->object, import.slot, redirection->target);
}

void object_redirect_name(const struct object *object, const char *name, cpu_function target)
{
    object_visit_imports(object, import_redirect,
                         &(struct named_redirection){object, name, target});
}
