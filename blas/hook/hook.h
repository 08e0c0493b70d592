/* A module that defines only __gmon_start__, the hook of bind/load_hook.c. blasmux_install opens
 * this module with RTLD_GLOBAL, and not the library itself, so that the loader binds every BLAS
 * name just as it would without blasmux. */
#pragma once

#include <stdatomic.h>

#define HOOK_MODULE "blasmux-hook.so"

/* Is called for each object that is being loaded, with an address in that object. */
typedef void (*hook_listener)(const void *address);

__attribute__((visibility("default"))) extern _Atomic hook_listener blasmux_private_listener;
