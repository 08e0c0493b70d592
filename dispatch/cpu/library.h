/* The CPU library for code that acts for no particular caller, such as the simulator and the
 * command. It is BLASMUX_CPU_BLAS if that is set, else the first library that was loaded after
 * blasmux, else OpenBLAS. No address returned here lies in a copy of blasmux. These functions may
 * wait for the loader's lock. */
#pragma once

#include "cpu/abi.h"

struct provider;

/* Returns the function, or NULL. `name` already has the family's prefix and suffix. The function's
 * library is kept loaded for good. */
cpu_function cpu_find(enum abi abi, const char *name);

/* Like cpu_find in the plain family, for a routine that the caller cannot do without. If no library
 * has it, calls cpu_exit_missing. */
cpu_function cpu_require(const char *name);

/* Logs that no library has the routine, and exits with 127, as the dynamic linker would. */
_Noreturn void cpu_exit_missing(const char *name);

/* The library that has the family's dgemm, or NULL. */
struct provider *cpu_provider(enum abi abi);

/* The path of the library in which a routine was last found, or "". */
const char *cpu_library_in_use(void);

/* Records the provider for cpu_library_in_use, if it is a BLAS or a LAPACK. It may be NULL. */
void cpu_library_note(const struct provider *provider);

/* How many threads the family's library would use now, or 0 if it does not say. */
int cpu_thread_count(enum abi abi);
