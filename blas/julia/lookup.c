/* Julia imports no BLAS name. It looks each up with dlsym on libblastrampoline's handle, which
 * searches no preload. So the dlsym calls of Julia's runtime, and of no other object, are
 * redirected here. For one of our names, Julia gets a thunk whose CPU routine is the one that dlsym
 * found. */
#include "blas/julia/lookup.h"

#include <dlfcn.h>
#include <errno.h>

#include "blas/bind/thunks.h"
#include "client/host/state.h"
#include "cpu/loaded.h"

static struct object self;

static void *our_name_find(void *library, const char *name)
{
    union pointer found = {.data = dlsym(library, name)};
    if (!found.data || object_holds(&self, found.data))
        return found.data;
    struct host_state saved = host_state_save();
    union pointer thunk = {.function = thunk_make(name, found.function, found.data)};
    host_state_restore(saved);
    return thunk.data ? thunk.data : found.data;
}

/* Returns the function that is to serve a dlsym call. dlsym's result depends on its return address,
 * so the trampoline reaches dlsym by a tail call, which keeps Julia's. */
static cpu_function lookup_enter(const struct binding *binding, const struct frame *frame)
{
    (void)binding;
    const void *library = *frame_word(frame, 0);
    bool is_ours = library != RTLD_DEFAULT && library != RTLD_NEXT &&
                   object_find(&self, *frame_word(frame, 1));
    return is_ours ? (cpu_function)our_name_find : (cpu_function)dlsym;
}

static const struct entry_kind lookup_kind = {.enter = lookup_enter};

/* julia_lookup is a stub like ENTRY's, but hidden, and with a binding that is complete from the
 * start. */
__attribute__((visibility("hidden"))) void julia_lookup(void);
__attribute__((visibility("hidden"))) extern struct entry julia_lookup_entry;
__attribute__((used)) struct entry julia_lookup_entry = {
    {binding_trampoline, .entry = &julia_lookup_entry, .is_complete = true}, .kind = &lookup_kind};
__asm__(".pushsection .text; .balign 16; .globl julia_lookup; .hidden julia_lookup; "
        "julia_lookup: " STUB_CODE("julia_lookup_entry") "; .popsection");

void julia_redirect(const struct object *object)
{
    static const char runtime[] = "libjulia-internal";
    if (object->soname && strncmp(object->soname, runtime, strlen(runtime)) == 0)
        object_redirect_name(object, "dlsym", julia_lookup);
}

static void runtime_find(struct process *process, void *unused)
{
    (void)unused;
    self = process->objects[process->self].object;
    for (int i = 0; i < process->count; i++)
        julia_redirect(&process->objects[i].object);
}

/* For a runtime that the load hook has missed: libjulia's constructor loads it before a preload's
 * constructor runs. */
__attribute__((constructor)) static void julia_start(void)
{
    int saved_errno = errno;
    process_visit(runtime_find, NULL);
    errno = saved_errno;
}
