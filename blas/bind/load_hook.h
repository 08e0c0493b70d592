/* Binds each object that is loaded after us to its own library, as it is loaded. It also
 * notices MPI, for job/roll.h, and Julia. */
#pragma once

/* For our constructor, once the default libraries are open. */
void load_hook_start(void);

/* From now on, it also takes the slots that the loader gives to a library ahead of us. */
void load_hook_take_all(void);

/* Does the same for the object at this address, which the caller keeps loaded. It asks the loader.
 */
void load_hook_take(const void *address);
