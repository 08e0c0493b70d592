/* Forwards each new object's call of __gmon_start__ to the listener that blasmux_install has
 * set. */
#include "blas/hook/hook.h"

__attribute__((visibility("default"))) void hook(void) __asm__("__gmon_start__");

_Atomic hook_listener blasmux_private_listener;

void hook(void)
{
    hook_listener listener = blasmux_private_listener;
    if (listener)
        listener(__builtin_return_address(0));
}
