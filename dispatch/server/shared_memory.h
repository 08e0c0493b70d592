/* Memory that the server makes and its clients map. */
#pragma once

#include <stdint.h>

/* Makes and maps a memfd, sealed against resizing. `seals` are added too, if the kernel knows them.
 * Returns the mapping and sets *fd, or returns NULL. */
void *shared_create(const char *name, int64_t bytes, int seals, int *fd);

/* Sets server.status_page and its read-only descriptor. Returns 0 or -ENOMEM. */
int status_page_create(void);
