/* The load hook binds each object that is loaded after blasmux to that object's own CPU library,
 * while dlopen loads it. It also notices an MPI library, for job/rank_registry.h, and Julia's
 * runtime. */
#pragma once

/* For our constructor, once the default libraries are open. */
void load_hook_start(void);

/* For blasmux_install. Makes the hook also rewrite the import slots that the loader binds to
 * another library, and not only those that it binds to our names. A process that has opened blasmux
 * late has only the first kind. */
void load_hook_wrap_all(void);

/* Runs the hook on the object at this address, which the caller keeps loaded. It calls dlsym, so it
 * is not for a visitor. */
void load_hook_run(const void *address);
