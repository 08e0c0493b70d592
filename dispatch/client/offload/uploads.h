/* Packs a plan's input pieces into staging, and posts their uploads. Nothing here waits. */
#pragma once

#include "client/offload/state.h"

/* Allocates staging for as many emitted pieces as fit, and has the copy workers pack them. */
void uploads_stage(struct pipeline *pipeline);

/* Posts the uploads that are packed, in the plan's order. */
void uploads_post(struct pipeline *pipeline);
