/* Opens the chosen library and checks that it is usable. No lock of ours is held while it is opened
 * or called, so this is safe inside a constructor. Two threads that race get the same answer. */
#include "cpu/chosen.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "base/log.h"
#include "cpu/probe.h"
#include "cpu/scope.h"
#include "settings/settings.h"

/* The result of chosen_open_early. It is used only if the setting still has the same value at the
 * first call. `address` is in the library, or NULL if dlopen failed with `error`. */
static struct {
    struct settings settings;
    const void *address;
    char error[256];
    atomic_bool is_done;
} at_load;

static const void *_Atomic opened; /* an address in the chosen library, or NULL */
static atomic_bool refused;

void chosen_open_early(void)
{
    settings_parse(&at_load.settings, environ, getauxval(AT_SECURE) != 0);
    if (!*at_load.settings.cpu_blas)
        return;
    opened = at_load.address = library_open(at_load.settings.cpu_blas);
    if (!at_load.address)
        snprintf(at_load.error, sizeof at_load.error, "%s", dlerror());
    at_load.is_done = true;
}

int chosen_object(const struct process *process)
{
    return opened ? process_locate(process, opened) : NO_OBJECT;
}

bool chosen_was_refused(void)
{
    return refused;
}

static struct provider *chosen_refuse(const char *fault)
{
    if (!atomic_exchange(&refused, true))
        log_write(LOG_WARN,
                  "BLASMUX_CPU_BLAS=\"%s\" cannot be used: %s. Using the program's own BLAS, or "
                  "else OpenBLAS.",
                  settings_get()->cpu_blas, fault);
    return NULL;
}

struct dgemm_owner {
    const void *address; /* in the chosen library */
    bool is_ours;        /* the library's dgemm_ comes from a copy of blasmux */
};

/* Walks the library's closure backwards, so that the first definition of dgemm_ decides. */
static void dgemm_owner_find(struct process *process, void *argument)
{
    static struct closure closure;
    struct dgemm_owner *owner = argument;
    int object = process_locate(process, owner->address);
    if (object == NO_OBJECT)
        return;
    closure_build(process, object, &closure);
    for (int i = closure.count - 1; i >= 0; i--) {
        const struct loaded *member = &process->objects[closure.members[i]];
        owner->is_ours = object_find(&member->object, "dgemm_") ? member->is_ours : owner->is_ours;
    }
}

/* Returns the library at `path` if it has a dgemm_ that does not lead back to blasmux, and else
 * NULL. A dlopen that fails here, as for want of a descriptor, is tried again at the next call. */
static struct provider *chosen_try(const char *path)
{
    bool was_tried = at_load.is_done && strcmp(path, at_load.settings.cpu_blas) == 0;
    struct dgemm_owner owner = {was_tried ? at_load.address : library_open(path)};
    if (!owner.address)
        return chosen_refuse(was_tried ? at_load.error : dlerror());
    opened = owner.address;
    process_visit(dgemm_owner_find, &owner);
    struct provider *provider = provider_at(owner.address, ABI_LP64);
    if (!provider)
        return NULL;
    if (!owner.is_ours && !provider_routine(provider, ROUTINE_GEMM, F64))
        return chosen_refuse("it has no dgemm_");
    if (owner.is_ours || probe_loops(provider))
        return chosen_refuse("it leads back to blasmux");
    return provider;
}

/* 0 stands for unknown, which conflicts with nothing. */
static bool traits_differ(unsigned first, unsigned second)
{
    return first && second && first != second;
}

/* Why a program that was built for `own` cannot call `chosen`, or NULL if it can. */
static const char *conventions_conflict(struct conventions own, struct conventions chosen)
{
    if (traits_differ(own.width, chosen.width))
        return chosen.width == WIDTH_64 ? "its integers have 64 bits, and the program's have 32"
                                        : "its integers have 32 bits, and the program's have 64";
    if (traits_differ(own.complexes, chosen.complexes))
        return chosen.complexes == RESULT_F2C
                   ? "it returns complex results through an argument, and the program expects "
                     "gfortran's way (for MKL, set MKL_INTERFACE_LAYER=GNU,LP64)"
                   : "it returns complex results as gfortran does, and the program expects them "
                     "through an argument";
    if (traits_differ(own.singles, chosen.singles))
        return chosen.singles == RESULT_F2C
                   ? "it returns single results as doubles, and the program expects singles"
                   : "it returns single results as singles, and the program expects doubles";
    return NULL;
}

struct provider *chosen_replacement(struct provider *own, enum abi abi)
{
    static const struct conventions usual = {WIDTH_32, RESULT_AS_IN_C, RESULT_AS_IN_C};
    static struct provider *_Atomic verified;
    const char *path = settings_get()->cpu_blas;
    struct provider *chosen = verified || !*path ? verified : chosen_try(path);
    if (!chosen)
        return NULL;
    verified = chosen;
    if (abi != ABI_LP64) {
        chosen = provider_at(chosen->address, abi);
        return chosen && provider_routine(chosen, ROUTINE_GEMM, F64) ? chosen : NULL;
    }
    const char *conflict =
        conventions_conflict(own ? probe_conventions(own) : usual, probe_conventions(chosen));
    return conflict ? chosen_refuse(conflict) : chosen;
}
