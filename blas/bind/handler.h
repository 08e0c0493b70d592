/* Finds the program's error handler, xerbla_, for blasmux and for a library that blasmux has
 * opened. */
#pragma once

#include "cpu/abi.h"

/* The xerbla_ of the caller at this address, or NULL. */
cpu_function handler_resolve(const void *return_address);

/* For our constructor. Points the xerbla_ slots of the library at this address at the handler that
 * it would have had if it had been linked instead of blasmux. The address may be NULL. */
void handler_redirect(const void *library);
