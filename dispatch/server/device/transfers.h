/* Copies between the device and the server's own pinned memory, on a solver's stream. A check
 * makes many small ones, so they are only queued, and a driver waits once for several. */
#pragma once

#include "base/sizes.h"
#include "server/device/view.h"

#define DOWNLOAD_BUFFER_BYTES (2 * MIB)
#define UPLOAD_BUFFER_BYTES MIB

/* The random numbers are columns of this length. It is a prime, so that no regular pattern in a
 * tall matrix cancels against their repetition. */
enum { RANDOM_ROWS = 4093, RANDOM_COLUMNS = 16 };

/* Pins the random numbers. Once, before any driver runs. */
int transfers_start(void);

/* Pins a solver's room for copies, unless it has one. Before a driver runs on its stream. */
int transfers_open(int stream);

/* Waits for all that is queued. Returns whether the sequence is still live. */
bool transfers_await(struct sequence *sequence);

/* Queues a copy of the view's elements, packed, to this offset in the room for downloads. Returns
 * where they will be after the next wait. */
const char *view_download(struct sequence *sequence, struct view view, int64_t offset);

/* Bytes in a row, at most the room. It waits for them. */
void bytes_download(struct sequence *sequence, void *host, char *on_device, int64_t bytes);

/* Room for the view's elements, packed. Fill it, and pass it to view_upload. NULL unless the
 * sequence is live. */
char *upload_buffer_reserve(struct sequence *sequence, struct view view);
void view_upload(struct sequence *sequence, struct view view, char *buffer);

/* Random numbers, uniform with mean 0 and variance 1, which are always the same. The first fills a
 * view of at most their size. The second gives them all as one column that kernels can read. */
void view_upload_random(struct sequence *sequence, struct view view);
struct view random_numbers(enum type type);
