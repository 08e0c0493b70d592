/* The first xerbla_ in a caller's scope wins, as it does for any BLAS. */
#include "blas/bind/handler.h"

#include <dlfcn.h>

#include "cpu/scope.h"

/* `argument` holds the return address on entry, and the handler on return. The objects before
 * blasmux are searched here, since scope_find skips them. */
static void handler_find(struct process *process, void *argument)
{
    union pointer *address = argument;
    int caller = process_locate_caller(process, address->data);
    address->function = NULL;
    for (int i = 0; i < process->self && i < process->initial && !address->function; i++)
        if (!process->objects[i].is_ours)
            address->function = object_find(&process->objects[i].object, "xerbla_");
    if (!address->function)
        address->function = scope_find(process, caller, ABI_LP64, "xerbla_", NULL).function;
}

cpu_function handler_resolve(const void *return_address)
{
    union pointer address = {.data = (void *)return_address};
    process_visit(handler_find, &address);
    return address.function;
}

struct handler_redirection {
    const void *library;
    union pointer handler;
};

/* A library that blasmux opens has its own scope, which lacks the plugin that loaded blasmux. So
 * only a handler in such a plugin needs redirecting, and only in a library that was loaded after
 * us. */
static void redirection_make(struct process *process, void *argument)
{
    const struct handler_redirection *redirection = argument;
    int library = process_locate(process, redirection->library);
    int holder = process_locate(process, redirection->handler.data);
    if (library <= process->self || holder < process->initial || process->objects[holder].is_ours)
        return;
    object_redirect_name(&process->objects[library].object, "xerbla_",
                         redirection->handler.function);
}

/* dlsym makes blasmux depend on the object that defines the handler. blasmux is never unloaded, so
 * neither is that object. */
void handler_redirect(const void *library)
{
    if (library)
        process_visit(redirection_make, &(struct handler_redirection){
                                            library, {.data = dlsym(RTLD_DEFAULT, "xerbla_")}});
}
