/* Finds the program's xerbla_, for us and for a library that we have opened. */
#pragma once

#include "cpu/abi.h"

/* The xerbla_ of the caller at this address, or NULL. */
cpu_function handler_resolve(const void *return_address);

/* For our constructor. Gives the library at this address the xerbla_ that it would have had in our
 * place. The address may be NULL. */
void handler_redirect(const void *library);
