/* Hands out the thunks that trampoline.S has assembled. Thunk i has thunk_bindings[i] and
 * thunks[i]. They are handed out only during a visit, and never freed. */
#include "blas/bind/thunks.h"

#include "cpu/provider.h"

extern struct entry entries[] __asm__("__start_blasmux_entries")
    __attribute__((visibility("hidden")));
extern struct entry entries_end[] __asm__("__stop_blasmux_entries")
    __attribute__((visibility("hidden")));
extern struct binding thunk_bindings[THUNK_COUNT];
void binding_thunks(void);

struct binding thunk_bindings[THUNK_COUNT];

static struct thunk {
    struct origin origin;
    int16_t next; /* the entry's previous thunk, as an index + 1; 0 ends the list */
} thunks[THUNK_COUNT];

static int16_t thunk_count;

struct entry *entry_named(const struct object *self, const char *name)
{
    cpu_function stub = object_find(self, name);
    for (struct entry *entry = entries; stub && entry < entries_end; entry++)
        if (entry->stub == stub)
            return entry;
    return NULL;
}

struct binding *thunk_find(struct entry *entry, struct origin origin)
{
    for (int16_t at = entry->first_thunk; at; at = thunks[at - 1].next)
        if (thunks[at - 1].origin.function == origin.function &&
            thunks[at - 1].origin.provider == origin.provider)
            return &thunk_bindings[at - 1];
    if (thunk_count == THUNK_COUNT || (origin.function && !origin.provider))
        return NULL;
    struct binding *binding = &thunk_bindings[thunk_count];
    thunks[thunk_count] = (struct thunk){origin, entry->first_thunk};
    binding->entry = entry;
    binding->code = binding_trampoline;
    entry->first_thunk = ++thunk_count;
    return binding;
}

cpu_function thunk_address(const struct binding *binding)
{
    union pointer first = {.function = binding_thunks};
    return (union pointer){first.number + (uintptr_t)(binding - thunk_bindings) * THUNK_BYTES}
        .function;
}

struct origin thunk_origin(const struct binding *binding)
{
    return thunks[binding - thunk_bindings].origin;
}

struct thunk_request {
    const char *name;
    cpu_function function;
    const void *library;
    cpu_function thunk;
};

static void request_serve(struct process *process, void *argument)
{
    struct thunk_request *request = argument;
    struct entry *entry = entry_named(&process->objects[process->self].object, request->name);
    int object = process_locate(process, request->library);
    if (!entry)
        return;
    struct provider *provider =
        object == NO_OBJECT ? NULL : provider_of(process, object, entry->abi);
    struct binding *binding = thunk_find(entry, (struct origin){request->function, provider});
    request->thunk = binding ? thunk_address(binding) : NULL;
}

cpu_function thunk_make(const char *name, cpu_function function, const void *library)
{
    struct thunk_request request = {name, function, library};
    process_visit(request_serve, &request);
    return request.thunk;
}
