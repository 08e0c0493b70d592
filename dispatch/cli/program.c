/* Finds how a program reaches BLAS, from its symbols and from the libraries that ldd lists for it.
 * The program is not run. */
#include "cli/program.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/elf_file.h"
#include "base/sizes.h"
#include "cli/commands.h"
#include "cli/ldd.h"
#include "cli/tool.h"
#include "routines/names.h"
#include "routines/operations.h"

#define CHECK "program"
#define TRY_IT "run it under blasmux run, which reports every call that it sees"

struct program_traits {
    bool is_dynamic;       /* it has a program interpreter */
    bool defines, imports; /* a level-3 routine */
};

/* Whether the symbol is a level-3 routine's Fortran or CBLAS name, with or without a 64-bit
 * suffix. */
static bool name_is_level_3(const char *symbol)
{
    char name[32];
    bool cblas = strncmp(symbol, "cblas_", strlen("cblas_")) == 0;
    snprintf(name, sizeof name, "%s", symbol + (cblas ? strlen("cblas_") : 0));
    size_t length = strcspn(name, "_6");
    bool suffixed = name[length] != '\0';
    name[length] = '\0';
    enum routine routine = 0;
    return (cblas || suffixed) && __builtin_popcount(routine_find(name, &routine)) == 1 &&
           operations[routines[routine].op].plan != PLAN_WHOLE;
}

static void symbols_examine(const struct elf_file *file, uint32_t type,
                            struct program_traits *traits)
{
    struct elf_table table = elf_table_read(file, type);
    for (size_t i = 0; i < table.count; i++) {
        const Elf64_Sym *symbol = &table.symbols[i];
        const char *name = elf_table_string(&table, symbol->st_name);
        if (strnlen(name, 20) < 20 && name_is_level_3(name))
            *(symbol->st_shndx == SHN_UNDEF ? &traits->imports : &traits->defines) = true;
    }
    elf_table_free(&table);
}

static struct program_traits traits_read(const struct elf_file *file)
{
    struct program_traits traits = {0};
    Elf64_Phdr segment;
    for (uint32_t i = 0; elf_read_segment(file, i, &segment); i++)
        traits.is_dynamic |= segment.p_type == PT_INTERP;
    symbols_examine(file, SHT_SYMTAB, &traits);
    symbols_examine(file, SHT_DYNSYM, &traits);
    return traits;
}

/* The first BLAS among the program's libraries, as "name => path", or "". */
static void blas_find(const char *path, char *found, size_t bytes)
{
    static const char *const prefixes[] = {"libblas",  "libopenblas",  "libcblas", "libmkl_",
                                           "libblis",  "libflexiblas", "libsci",   "libarmpl",
                                           "libRblas", "libnvpl_blas"};
    char *listing = ldd_read(path);
    char *unread = listing;
    for (const char *line; (line = ldd_next(&unread));)
        for (int i = 0; i < LENGTH(prefixes) && !*found; i++)
            if (strncmp(line, prefixes[i], strlen(prefixes[i])) == 0)
                snprintf(found, bytes, "%s", line);
    free(listing);
}

static void traits_judge(struct findings *findings, const char *path, struct program_traits traits,
                         mode_t mode)
{
    char blas[512] = "";
    if (traits.is_dynamic)
        blas_find(path, blas, sizeof blas);
    if (!traits.is_dynamic)
        finding_add(findings, CHECK, VERDICT_PROBLEM, "link it dynamically, with -lblasmux",
                    "%s is linked statically, so blasmux cannot see its calls", path);
    else if (traits.defines)
        finding_add(findings, CHECK, VERDICT_PROBLEM,
                    "relink it with -lblasmux in place of the static BLAS",
                    "%s has a BLAS linked into it statically, so blasmux cannot see its calls",
                    path);
    else if (strstr(blas, "blasmux"))
        finding_add(findings, CHECK, VERDICT_OK, "", "%s already uses blasmux: %s", path, blas);
    else if (strstr(blas, "ilp64") || strstr(blas, "64.so"))
        finding_add(findings, CHECK, VERDICT_NOTE,
                    "use blasmux run or a preload, and keep that library on the link line",
                    "%s passes 64-bit integers under the plain names: %s", path, blas);
    else if (mode & (S_ISUID | S_ISGID))
        finding_add(findings, CHECK, VERDICT_PROBLEM,
                    "relink it with -lblasmux, and start blasmuxd by hand",
                    "%s is setuid or setgid, so a preload is ignored", path);
    else if (*blas || traits.imports)
        finding_add(findings, CHECK, VERDICT_OK, "",
                    "%s calls a shared BLAS, so a preload sees its calls%s%s", path,
                    *blas ? ": " : "", blas);
    else
        finding_add(findings, CHECK, VERDICT_NOTE, TRY_IT,
                    "%s names no BLAS. If it loads one later, as Python and Octave do, a preload "
                    "sees the calls",
                    path);
}

void program_examine(struct findings *findings, const char *name)
{
    char *path = tool_find(name);
    struct elf_file file;
    int error = elf_open(&file, path);
    if (error && error != -ENOEXEC)
        finding_add(findings, CHECK, VERDICT_PROBLEM, "give the program's path", "%s: %s", name,
                    strerror(-error));
    else if (file.bytes > 2 && memcmp(file.header.e_ident, "#!", 2) == 0)
        finding_add(findings, CHECK, VERDICT_NOTE, TRY_IT,
                    "%s is a script. A preload reaches the programs that it starts, and the BLAS "
                    "that they load",
                    path);
    else if (!error)
        traits_judge(findings, path, traits_read(&file), file.mode);
    else
        finding_add(findings, CHECK, VERDICT_PROBLEM, "name a 64-bit program or a script",
                    "%s is neither", path);
    elf_close(&file);
    free(path);
}
