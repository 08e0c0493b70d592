/* The CPU library of code that acts for no particular caller: BLASMUX_CPU_BLAS if set, else the
 * first that was loaded after us, else OpenBLAS. No address returned here lies in a copy of
 * blasmux. These may wait for the loader. */
#pragma once

#include "cpu/abi.h"

struct provider;

/* The symbol, spelt in full, or NULL. Its library stays loaded. */
cpu_function cpu_find(enum abi abi, const char *name);

/* Like cpu_find, but without the routine no result is possible: says so and ends the process,
 * as the dynamic linker would have done. */
cpu_function cpu_require(const char *name);
_Noreturn void cpu_exit_missing(const char *name);

/* The library that has the family's dgemm, or NULL. */
struct provider *cpu_provider(enum abi abi);

/* The path of the library in which a routine was last found, or "". */
const char *cpu_library_in_use(void);
void cpu_library_note(const struct provider *provider);

/* How many threads the family's library would use now, or 0 if it does not say. */
int cpu_thread_count(enum abi abi);
