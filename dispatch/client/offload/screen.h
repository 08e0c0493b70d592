/* Screening of inputs. LAPACK rescales a matrix whose squares would overflow or underflow, and
 * propagates NaN. cuSOLVER promises neither, so such a matrix is not given to it. The test uses
 * each matrix's largest exponent, which is found during packing. */
#pragma once

#include "client/copy/workers.h"

/* Whether packing has to find this operand's largest exponent. */
bool screen_wants(const struct call *call, enum operand operand);

/* Whether the call may run on the GPU, given each operand's largest exponent. The exponents are
 * biased, as column_exponent returns them. */
bool screen_passes(const struct call *call, const uint32_t exponents[OPERAND_COUNT]);

/* Whether alpha * A * B is quiet, that is, can raise no floating-point exception: A and B hold only
 * quiet NaNs and numbers too small to overflow. A NaN in the result has then only been propagated,
 * and need not be left to the CPU. It reads all of A and B. */
bool screen_product_is_quiet(struct copy_workers *workers, const struct call *call);
