/* Preloaded under qemu-user, which refuses a clone that has no exit signal. It adds SIGCHLD. */
#include <dlfcn.h>
#include <signal.h>

typedef int clone_function(int (*run)(void *), void *stack, int flags, void *argument);

__attribute__((visibility("default"))) clone_function signalling_clone __asm__("__clone");

int signalling_clone(int (*run)(void *), void *stack, int flags, void *argument)
{
    static clone_function *real;
    if (!real)
        *(void **)&real = dlsym(RTLD_NEXT, "__clone");
    return real(run, stack, flags | SIGCHLD, argument);
}
