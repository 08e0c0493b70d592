/* What the simulated device does element by element, without the CPU library. */
#pragma once

#include "routines/call.h"

/* The kernels OP_COPY, OP_ZERO, OP_ADD and OP_SCALE. Each returns 0, as LAPACK's `info`. */
int32_t sim_copy_elements(const struct call *call);
int32_t sim_zero_elements(const struct call *call);
int32_t sim_add_elements(const struct call *call);
int32_t sim_scale_elements(const struct call *call);

/* Exchanges two columns of a matrix. */
void sim_swap_columns(enum type type, struct matrix matrix, int64_t rows, int64_t one,
                      int64_t other);

/* Changes one element of a kernel's output, to another finite number or another valid pivot. */
void sim_corrupt_element(const struct call *call, enum operand operand);
