/* Keeps one provider for each library and family, in a list that only visitors touch. */
#include "cpu/provider.h"

#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "base/sizes.h"
#include "cpu/scope.h"
#include "routines/names.h"

/* Hashes the base address, path and segments of the object and of each dependency. The address
 * alone would not do: after a dlclose, another library may be loaded there, or the same one with
 * other dependencies. `known` caches the hashes for one version of the list of objects. */
static uint64_t identity_of(const struct process *process, int object)
{
    static struct {
        uint64_t version, identity;
    } known[MAX_OBJECTS];
    static struct closure closure;
    if (known[object].version == process->version)
        return known[object].identity;
    uint64_t hash = HASH_START;
    closure_build(process, object, &closure);
    for (int i = 0; i < closure.count; i++) {
        const struct object *member = &process->objects[closure.members[i]].object;
        hash = hash_bytes(hash, &member->base, sizeof member->base);
        hash = hash_text(hash, member->path);
        hash = hash_bytes(hash, member->segments,
                          (size_t)member->segment_count * sizeof *member->segments);
    }
    known[object].version = process->version;
    return known[object].identity = hash;
}

static bool object_has(const struct object *object, enum abi abi, const char *plain)
{
    char name[SYMBOL_NAME_BYTES];
    return object_find(object, abi_spell(abi, plain, name)) != NULL;
}

struct provider *provider_of(const struct process *process, int object, enum abi abi)
{
    static struct provider *providers;
    uint64_t identity = identity_of(process, object);
    struct provider *provider = providers;
    while (provider && (provider->identity != identity || provider->abi != abi))
        provider = provider->next;
    if (provider)
        return provider;
    const struct object *library = &process->objects[object].object;
    size_t path_bytes = strlen(library->path) + 1;
    provider = calloc(1, sizeof *provider + path_bytes);
    if (!provider)
        return NULL;
    provider->next = providers;
    provider->identity = identity;
    provider->address = library->dynamic;
    provider->abi = abi;
    provider->has_gemm = object_has(library, abi, "dgemm_");
    provider->is_numerical = provider->has_gemm || object_has(library, abi, "cblas_dgemm") ||
                             object_has(library, abi, "dgetrf_");
    memcpy(provider->path, library->path, path_bytes);
    return providers = provider;
}

struct provider_lookup {
    const void *address;
    enum abi abi;
    const char *name;
    struct provider *provider;
    cpu_function function;
};

/* Finds `function` if the lookup has a name, and otherwise `provider`. */
static void lookup_make(struct process *process, void *argument)
{
    struct provider_lookup *lookup = argument;
    int object = process_locate(process, lookup->address);
    if (object != NO_OBJECT && lookup->name)
        lookup->function = scope_find_below(process, object, lookup->name).function;
    else if (object != NO_OBJECT)
        lookup->provider = provider_of(process, object, lookup->abi);
}

struct provider *provider_at(const void *address, enum abi abi)
{
    struct provider_lookup lookup = {address, abi};
    if (address)
        process_visit(lookup_make, &lookup);
    return lookup.provider;
}

cpu_function provider_find(const struct provider *provider, const char *name)
{
    struct provider_lookup lookup = {provider->address, provider->abi, name};
    process_visit(lookup_make, &lookup);
    return lookup.function;
}

static cpu_function provider_find_plain(const struct provider *provider, const char *plain)
{
    char name[SYMBOL_NAME_BYTES];
    return provider_find(provider, abi_spell(provider->abi, plain, name));
}

cpu_function provider_routine(struct provider *provider, enum routine routine, enum type type)
{
    if (!provider->routines[routine][type]) {
        char bare[ROUTINE_NAME_BYTES];
        char plain[ROUTINE_NAME_BYTES + 1];
        routine_name(routine, type, bare);
        snprintf(plain, sizeof plain, "%s_", bare);
        provider->routines[routine][type] = provider_find_plain(provider, plain);
    }
    return provider->routines[routine][type];
}

bool provider_is_openblas(const struct provider *provider)
{
    return provider_find_plain(provider, "openblas_get_config") != NULL;
}

int provider_thread_count(struct provider *provider)
{
    static const char *const queries[] = {"openblas_get_num_threads", "MKL_Get_Max_Threads",
                                          "bli_thread_get_num_threads"};
    if (!provider->threads_were_sought) {
        for (int i = 0; i < LENGTH(queries) && !provider->thread_query; i++)
            provider->thread_query = provider_find_plain(provider, queries[i]);
        /* libblastrampoline spells its own names alike for every family. */
        if (!provider->thread_query)
            provider->thread_query = provider_find(provider, "lbt_get_num_threads");
        provider->threads_were_sought = true;
    }
    int (*count)(void) = (int (*)(void))provider->thread_query;
    return count ? (int)max64(count(), 1) : 0;
}
