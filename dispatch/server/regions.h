/* Memory that a client owns and the device reads in place. The listener calls these without the
 * lock, since pinning is slow. */
#pragma once

#include "server/server.h"

/* region_share maps and pins the memfd as the client's region `index`, and region_forget withdraws
 * that region. Downloads may go only to a `scratch` region. */
enum reason region_share(struct client *client, int index, int fd, bool scratch);
void region_forget(struct client *client, int index);

/* Unpins forgotten regions that no step can be reading. */
void regions_sweep(void);

/* Whether any forgotten region is still pinned. */
bool regions_await_unpinning(void);

/* Called with the lock. Whether regions_sweep would release any region now. */
bool regions_can_unpin(void);

/* Releases all regions of an idle client that is about to be freed. */
void regions_release(const struct client *client);
