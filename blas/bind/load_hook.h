/* Binds each object that is loaded after us to its own library, as it is loaded. It also
 * notices MPI, for job/roll.h. */
#pragma once

/* For our constructor, once the default libraries are open. */
void load_hook_start(void);
