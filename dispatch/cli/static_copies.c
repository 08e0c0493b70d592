/* Finds a statically linked copy of ELPA or ScaLAPACK by one of its error messages, which a
 * stripped file still has. A program always calls its own copy directly, even one that it exports.
 * A library may call its copy through the dynamic linker, and a preload then interposes. */
#include "cli/static_copies.h"

#include <fcntl.h>
#include <string.h>
#include <strings.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/sizes.h"

static const struct pooled_library {
    const char *name, *remedy;
    const char *message;       /* text that every copy contains */
    const char *inner_symbol;  /* a function that the library calls internally */
    const char *file_names[2]; /* substrings of the file names of its shared builds */
} kinds[] = {{"ELPA",
              "link it with a shared libelpa, or choose a shared ScaLAPACK as its solver",
              "elpa_allocate(): you must call elpa_init()",
              "__elpa_impl_MOD_elpa_impl_allocate",
              {"elpa"}},
             {"ScaLAPACK",
              "link it with a shared ScaLAPACK",
              "PBLAS ERROR",
              "PB_Cchkmat",
              {"scalapack", "libsci"}}};

static bool file_contains(const char *path, const char *text)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return false;
    struct stat status;
    size_t bytes = fstat(fd, &status) == 0 ? (size_t)status.st_size : 0;
    void *contents = mmap(NULL, bytes, PROT_READ, MAP_PRIVATE, fd, 0);
    close(fd);
    if (contents == MAP_FAILED)
        return false;
    bool contains = memmem(contents, bytes, text, strlen(text)) != NULL;
    munmap(contents, bytes);
    return contains;
}

/* ELPA and ScaLAPACK both import MPI. Testing for that spares a search through such large libraries
 * as MKL's and CUDA's. */
static bool library_may_hold_copy(const struct dynamic *library)
{
    for (const char **symbol = library->imports; *symbol; symbol++)
        if (strncasecmp(*symbol, "mpi_", strlen("mpi_")) == 0)
            return true;
    return false;
}

/* Whether a preload can interpose on the library's copy: the library is a shared build of `kind`,
 * or calls its copy through the dynamic linker. */
static bool library_shares_copy(const char *path, const struct pooled_library *kind)
{
    for (int i = 0; i < LENGTH(kind->file_names); i++)
        if (kind->file_names[i] && strstr(basename(path), kind->file_names[i]))
            return true;
    return dynamic_relocates(path, kind->inner_symbol);
}

/* blasmux can interpose on ELPA's solvers only if libelpa refers to them through the dynamic
 * linker. */
static void shared_elpa_examine(struct findings *findings, const char *path)
{
    if (strncmp(basename(path), "libelpa", strlen("libelpa")) == 0 &&
        !dynamic_relocates(path, "__elpa_impl_MOD_elpa_eigenvectors_a_h_a_d"))
        finding_add(findings, "elpa", VERDICT_NOTE,
                    "use ELPA 2022.11 or later, built by gfortran without -Bsymbolic-functions, or "
                    "choose ScaLAPACK as the program's solver",
                    "%s does not let its solvers be replaced, so its calls cannot be pooled", path);
}

void static_copies_examine(struct findings *findings, const char *path, const struct dynamic *file)
{
    if (!file->is_elf || (file->is_library && !library_may_hold_copy(file)))
        return;
    shared_elpa_examine(findings, path);
    for (const struct pooled_library *kind = kinds; kind < kinds + LENGTH(kinds); kind++)
        if (file_contains(path, kind->message) &&
            !(file->is_library && library_shares_copy(path, kind)))
            finding_add(findings, "static_copy", VERDICT_NOTE, kind->remedy,
                        "%s has %s linked into it statically, so those calls cannot be pooled",
                        path, kind->name);
}
