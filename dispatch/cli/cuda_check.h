/* The doctor's checks of cuBLAS and cuSOLVER. */
#pragma once

#include "cli/findings.h"

/* Returns whether a server started from this environment could load cuBLAS. */
bool cuda_check(struct findings *findings);
