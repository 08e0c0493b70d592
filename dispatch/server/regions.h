/* Memory that a client owns and the device reads in place. The listener calls these without the
 * lock, since pinning is slow. */
#pragma once

#include "server/server.h"

enum reason region_share(struct client *client, int index, int fd, bool scratch);
void region_forget(struct client *client, int index);

/* Unpins forgotten regions that no step can be reading. */
void regions_sweep(void);

/* Whether any forgotten region is still pinned. */
bool regions_await_unpinning(void);

/* With the lock: whether a sweep would unpin any. */
bool regions_can_unpin(void);

/* For an idle client that is about to be freed. */
void regions_release(const struct client *client);
