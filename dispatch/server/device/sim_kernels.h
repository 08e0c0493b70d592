/* The simulated device's LAPACK kernels, which the CPU library computes. */
#pragma once

#include "routines/call.h"

/* Returns LAPACK's `info`. */
typedef int32_t sim_kernel(const struct call *call);

extern sim_kernel *const sim_kernels[OP_COUNT];

/* A workspace size like cuSOLVER's, so that tests exercise the admission of workspaces. */
int64_t sim_workspace_bytes(const struct call *call);
