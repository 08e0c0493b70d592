/* Posts a plan's downloads, and commits their results from staging. */
#pragma once

#include "client/offload/state.h"

/* Posts as many emitted downloads as staging has room for. */
void downloads_post(struct pipeline *pipeline);

/* Has the copy workers commit the downloads that have arrived. Before the first, it asks the
 * request's `may_commit`, and sets the outcome's reason if that refuses. */
void downloads_commit(struct pipeline *pipeline);

/* Marks the committed downloads in the remainder and frees their staging, in the plan's order. */
void downloads_retire(struct pipeline *pipeline);
