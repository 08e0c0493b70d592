/* Passes the call that each new object makes to gprof's hook on to the library. */
#include "blas/hook/hook.h"

__attribute__((visibility("default"))) void hook(void) __asm__("__gmon_start__");

_Atomic hook_listener blasmux_private_listener;

void hook(void)
{
    hook_listener listener = blasmux_private_listener;
    if (listener)
        listener(__builtin_return_address(0));
}
