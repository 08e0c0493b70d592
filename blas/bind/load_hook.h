/* Binds each object that is loaded after us to its own library, as it is loaded. It also
 * notices MPI, for job/rank_registry.h, and Julia. */
#pragma once

/* For our constructor, once the default libraries are open. */
void load_hook_start(void);

/* From now on the hook also rewrites import slots that lead to another library, and not only those
 * that lead to our names. A process that has opened us late has only the first kind. */
void load_hook_wrap_all(void);

/* Runs the hook on the object at this address, which the caller keeps loaded. It calls dlsym, so it
 * is not for a visitor. */
void load_hook_run(const void *address);
