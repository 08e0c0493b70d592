/* Carries one plan through a channel: pack, upload, run, download and commit, all overlapping. */
#pragma once

#include "client/offload/state.h"

/* The fields of the pipeline that are declared before `outcome` must be set, except for `sink`. */
void pipeline_start(struct pipeline *pipeline);

/* Does the work that is ready, or waits briefly if there is none. Returns false once every download
 * has been committed, or the outcome has a reason. */
bool pipeline_advance(struct pipeline *pipeline);

bool pipeline_is_finished(const struct pipeline *pipeline);

/* Ends the call, and finishes committing the downloads that have arrived. Afterwards nothing that
 * the server does reaches the caller's memory. */
void pipeline_stop(struct pipeline *pipeline);
