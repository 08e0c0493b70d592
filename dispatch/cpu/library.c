/* Finds a CPU library without regard to any caller's scope, and opens OpenBLAS if none is
 * loaded. */
#include "cpu/library.h"

#include <dlfcn.h>
#include <errno.h>
#include <unistd.h>

#include "base/log.h"
#include "cpu/chosen.h"
#include "cpu/scope.h"

static const char *_Atomic in_use = "";

const char *cpu_library_in_use(void)
{
    return in_use;
}

void cpu_library_note(const struct provider *provider)
{
    if (provider && provider->is_numerical)
        in_use = provider->path;
}

struct symbol_search {
    const char *name;
    cpu_function function;
    bool may_unload; /* the function's library could be unloaded, so cpu_find holds it open */
};

static void loaded_find(struct process *process, void *argument)
{
    struct symbol_search *search = argument;
    struct definition found = scope_find(process, process->self, ABI_LP64, search->name, NULL);
    if (!found.function)
        found = scope_find_anywhere(process, chosen_object(process), search->name);
    search->function = found.function;
    search->may_unload = found.function && !found.is_final;
}

cpu_function cpu_find(enum abi abi, const char *name)
{
    int saved_errno = errno;
    struct provider *provider = chosen_replacement(NULL, abi);
    struct symbol_search search = {name, provider ? provider_find(provider, name) : NULL};
    if (!search.function)
        process_visit(loaded_find, &search);
    if (!search.function && (provider = provider_at(scope_open_default(abi), abi)))
        search.function = provider_find(provider, name);
    provider = provider_at((union pointer){.function = search.function}.data, abi);
    if (search.may_unload && provider && !dlopen(provider->path, RTLD_LAZY | RTLD_NOLOAD))
        dlerror(); /* clears our error, so that the program's dlerror does not see it */
    cpu_library_note(provider);
    errno = saved_errno;
    return search.function;
}

void cpu_exit_missing(const char *name)
{
    log_configure(LOG_ERROR, "");
    log_write(LOG_ERROR, "no CPU library has %s: install OpenBLAS, or set BLASMUX_CPU_BLAS", name);
    _exit(127);
}

cpu_function cpu_require(const char *name)
{
    cpu_function function = cpu_find(ABI_LP64, name);
    if (!function)
        cpu_exit_missing(name);
    return function;
}

struct provider *cpu_provider(enum abi abi)
{
    static struct provider *_Atomic providers[ABI_COUNT];
    if (!providers[abi]) {
        char name[SYMBOL_NAME_BYTES];
        union pointer dgemm = {.function = cpu_find(abi, abi_spell(abi, "dgemm_", name))};
        providers[abi] = provider_at(dgemm.data, abi);
    }
    return providers[abi];
}

int cpu_thread_count(enum abi abi)
{
    struct provider *provider = cpu_provider(abi);
    return provider ? provider_thread_count(provider) : 0;
}
