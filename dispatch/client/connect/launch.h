/* Starts blasmuxd so that the program sees no child, no signal and no new descriptor. */
#pragma once

/* The blasmuxd that belongs to this copy of the library, or "". */
const char *launch_path(void);

/* Takes the arguments after the name, up to six, ending in NULL. Returns a socket that is the new
 * process's standard output, or -errno. */
int launch(const char *const *arguments, char *const *environment);
