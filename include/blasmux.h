/* blasmux's own API. No program needs it to have its BLAS calls offloaded.
 * Every function may be called from any thread. */
#ifndef BLASMUX_H
#define BLASMUX_H

#include <stddef.h>
#include <stdint.h>

#define BLASMUX_VERSION "0.2.0"

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

/* The version of the library in use, in the form of BLASMUX_VERSION. */
const char *blasmux_version(void);

/* For a host that has opened the library with dlopen: turns blasmux on, as a preload would have,
 * for the libraries that are loaded now and for those loaded later. It cannot be undone, and a
 * further call does no harm. Returns 0, or -1 with errno set: to ENOMEM, or to ENOENT if the
 * library is not in its installed tree. */
int blasmux_install(void);

/* The text of a setting as it is in force, such as "auto" for "BLASMUX_MODE". NULL if there is no
 * such setting. Like a first BLAS call, it makes the library read the environment, once. */
const char *blasmux_setting(const char *name);

/* Brings this process's counts up to date in the directory that BLASMUX_REPORT names, for a reader
 * that looks while the process runs. */
void blasmux_report_flush(void);

/* How many of this process's calls went a certain way. `name` is "gpu_calls", "cpu_calls", or one
 * of a report's reasons for the CPU, such as "small" or "busy". Returns -1 for any other name. */
int64_t blasmux_counter(const char *name);

/* Where this thread's last call above the size threshold ran: "gpu", or the reason for the CPU.
 * A call that the CPU finished after a fault gives the fault. "" before the first such call. */
const char *blasmux_last_route(void);

enum blasmux_mode {
    BLASMUX_MODE_DEFAULT = -1, /* as the variable BLASMUX_MODE says */
    BLASMUX_MODE_AUTO,
    BLASMUX_MODE_CPU,
    BLASMUX_MODE_GPU,
    BLASMUX_MODE_REPEATABLE,
    BLASMUX_MODE_INVALID
};

/* Sets the mode of the calling thread alone, and returns the one to restore afterwards. For an
 * invalid mode it changes nothing, sets errno to EINVAL and returns BLASMUX_MODE_INVALID. */
enum blasmux_mode blasmux_set_mode(enum blasmux_mode mode);

/* Memory from which the GPU reads inputs in place, with no copy on the host. It is aligned to 64
 * bytes and is ordinary memory in every other way, with or without a GPU. After fork, the child
 * has its own copy. Returns NULL and sets errno to ENOMEM if there is no memory. */
void *blasmux_malloc(size_t bytes);

/* Takes NULL, or what blasmux_malloc returned. */
void blasmux_free(void *memory);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
