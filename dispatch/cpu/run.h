/* Runs a struct call on the CPU library. */
#pragma once

#include "cpu/library.h"
#include "routines/names.h"

/* Calls a Fortran routine with `count` arguments. They are followed by ones, which serve as the
 * hidden string lengths of up to four flags. The routine ignores any surplus. */
void fortran_call(cpu_function function, const void *const *arguments, int count);

/* Runs a valid BLAS call with the provider's Fortran routines. If the provider lacks a routine, or
 * is NULL, the plain family's library (library.h) supplies it. */
void provider_run(struct provider *provider, const struct call *call);

/* Computes one block of a BLAS call's C from the call's inputs, and touches nothing else of C.
 * For trmm and trsm the block must span the order of A. */
void provider_run_block(struct provider *provider, const struct call *call, struct block block);

/* provider_run on the family's library. */
void cpu_run(enum abi abi, const struct call *call);
