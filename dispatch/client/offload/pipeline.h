/* Carries one plan through a channel: pack, upload, run, download and commit, all overlapping. */
#pragma once

#include "client/offload/state.h"

/* Everything above `outcome` must be filled in. */
void pipeline_start(struct pipeline *pipeline);

/* Does what can be done, or waits a little. Returns false once every download has been unpacked, or
 * the outcome has a reason. */
bool pipeline_advance(struct pipeline *pipeline);

bool pipeline_is_finished(const struct pipeline *pipeline);

/* Ends the call. Afterwards nothing that the server does reaches the caller's memory, and the
 * downloads that had arrived are unpacked. */
void pipeline_stop(struct pipeline *pipeline);
