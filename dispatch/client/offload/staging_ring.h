/* Moves a pipeline's steps along as far as they can go without waiting. */
#pragma once

#include "client/offload/state.h"

/* Also sets the size of the pieces that the planner is to cut. */
void staging_rings_reset(struct pipeline *pipeline);

/* Takes in `done`, starts packing and committing, and posts what is ready. Returns whether
 * anything moved. */
bool staging_rings_advance(struct pipeline *pipeline);

/* Whether the copy workers have tasks that are not finished. */
bool staging_rings_are_copying(const struct pipeline *pipeline);

/* Finishes those tasks. Afterwards every download that has arrived is retired. */
void staging_rings_settle(struct pipeline *pipeline);
