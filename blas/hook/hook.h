/* A module that defines only the hook of load_hook.c. blasmux_install makes it global, and not the
 * library itself, so that the loader binds every BLAS name just as it would without blasmux. */
#pragma once

#include <stdatomic.h>

#define HOOK_MODULE "blasmux-hook.so"

/* Gets an address in each object that is being loaded. */
typedef void (*hook_listener)(const void *address);

__attribute__((visibility("default"))) extern _Atomic hook_listener blasmux_private_listener;
