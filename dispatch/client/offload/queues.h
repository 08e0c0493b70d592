/* Advances a pipeline's three queues of steps: uploads, runs and downloads. */
#pragma once

#include "client/offload/state.h"

/* Empties the queues, divides staging between uploads and downloads, and sets the sink's
 * `piece_bytes` to suit. */
void queues_reset(struct pipeline *pipeline);

/* Reads the server's progress, starts packing and committing, and posts the steps that are ready.
 * It does not wait for the server. Returns whether any step has advanced. */
bool queues_advance(struct pipeline *pipeline);

/* Whether the copy workers are packing or committing for this pipeline. */
bool queues_are_copying(const struct pipeline *pipeline);

/* Finishes that packing and committing. Afterwards every download that has arrived is retired. */
void queues_finish_copies(struct pipeline *pipeline);
