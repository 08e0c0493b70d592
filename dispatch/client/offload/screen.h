/* LAPACK rescales a matrix whose squares would overflow or vanish, and passes NaN on. cuSOLVER
 * promises neither, so such input is kept from it. Packing finds each matrix's largest exponent. */
#pragma once

#include "client/copy/workers.h"

bool screen_wants(const struct call *call, enum operand operand);

/* The exponents are biased, as column_exponent gives them. */
bool screen_passes(const struct call *call, const uint32_t exponents[OPERAND_COUNT]);

/* Whether a BLAS call's A and B are such that their product raises no exception. NaN in its result
 * has then only been passed on, and need not be left to the CPU. Reads them both. */
bool screen_product_is_quiet(struct copy_workers *workers, const struct call *call);
