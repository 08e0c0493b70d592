/* Looks through the loaded objects for the one that loaded CUDA: the program's own, or MPI's. */
#include "client/host/own_cuda.h"

#include <string.h>

#include "base/elf_file.h"
#include "cpu/loaded.h"

#define DRIVER "libcuda.so"

static const char *const cuda_names[] = {DRIVER, "libcudart", "libcublas", NULL};
/* MPI libraries, and the transports, collectives and plugins that they load. */
static const char *const mpi_names[] = {"libmpi",  "libopen-pal", "libmca_", "mca_",     "libuct",
                                        "libucm",  "libucs",      "libucx",  "libucc",   "libhcoll",
                                        "hmca_",   "libfabric",   "libpsm",  "libyaksa", "libpami",
                                        "libnccl", "libhwloc",    "hwloc_",  NULL};

static bool name_is_among(const char *path, const char *const *starts)
{
    while (*starts && strncmp(basename(path), *starts, strlen(*starts)) != 0)
        starts++;
    return *starts != NULL;
}

static bool object_needs_cuda(const struct object *object)
{
    const char *needed = NULL;
    for (int i = 0; (needed = object_needs(object, i)) && !name_is_among(needed, cuda_names); i++)
        continue;
    return needed != NULL;
}

/* nvcc links the CUDA runtime statically, so the .nv_fatbin section of kernels may be the only sign
 * that an object uses CUDA. Section names are not loaded into memory, so the file is read. The
 * program's own path is "". */
static bool file_has_kernels(const char *path)
{
    static const char wanted[] = ".nv_fatbin";
    struct elf_file file;
    Elf64_Shdr names;
    Elf64_Shdr section;
    bool has_kernels = false;
    if (elf_open(&file, *path ? path : "/proc/self/exe") == 0 &&
        elf_read_section(&file, file.header.e_shstrndx, &names)) {
        for (uint32_t i = 0; !has_kernels && elf_read_section(&file, i, &section); i++) {
            char name[sizeof wanted];
            has_kernels = elf_read(&file, names.sh_offset + section.sh_name, name, sizeof name) &&
                          memcmp(name, wanted, sizeof wanted) == 0;
        }
    }
    elf_close(&file);
    return has_kernels;
}

/* Sets the bool at `answer` if CUDA is loaded, unless MPI accounts for that and no other object
 * needs CUDA or has kernels. */
static void users_find(struct process *process, void *answer)
{
    bool is_loaded = false;
    bool by_mpi = false;
    bool by_program = false;
    for (int i = 0; i < process->count; i++) {
        const struct loaded *loaded = &process->objects[i];
        const char *name = basename(loaded->object.path);
        if (name_is_among(name, cuda_names)) {
            is_loaded = true;
            /* MPI libraries dlopen only the driver, and link to the other CUDA libraries. So any
             * other that no object needs was opened by the program. */
            by_program |= !loaded->is_needed && strncmp(name, DRIVER, strlen(DRIVER)) != 0;
        } else if (name_is_among(name, mpi_names)) {
            by_mpi |= strstr(name, "cuda") || object_needs_cuda(&loaded->object);
        } else {
            by_program |= object_needs_cuda(&loaded->object);
        }
    }
    bool uses = is_loaded && (by_program || !by_mpi);
    for (int i = 0; i < process->count && is_loaded && !uses; i++) {
        const char *path = process->objects[i].object.path;
        uses = !name_is_among(path, cuda_names) && !name_is_among(path, mpi_names) &&
               file_has_kernels(path);
    }
    *(bool *)answer = uses;
}

bool host_uses_cuda(void)
{
    bool uses = false;
    process_visit(users_find, &uses);
    return uses;
}
