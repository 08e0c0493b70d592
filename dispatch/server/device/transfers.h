/* Copies between the device and the server's own pinned memory, on a solver's stream. A check
 * makes many small ones, so they are only queued, and a driver waits once for several. */
#pragma once

#include "base/sizes.h"
#include "server/device/view.h"

#define DOWNLOAD_BUFFER_BYTES (2 * MIB)
#define UPLOAD_BUFFER_BYTES MIB

/* The shape of the table of random numbers. A taller probe repeats its rows. RANDOM_ROWS is a
 * prime, so that no regular pattern in a tall matrix cancels against that repetition. */
enum { RANDOM_ROWS = 4093, RANDOM_COLUMNS = 16 };

/* Pins the table of random numbers. Call it once, before any driver runs. */
int transfers_start(void);

/* Pins a solver's bounce buffer, unless it has one. Call it before a driver runs on the stream. */
int transfers_open(int stream);

/* Waits for all that is queued. Returns whether the sequence is still live. */
bool transfers_await(struct sequence *sequence);

/* Queues a download of the view's elements, packed, to this offset in the download buffer. Returns
 * where they will be after the next transfers_await. */
const char *view_download(struct sequence *sequence, struct view view, int64_t offset);

/* Downloads at most DOWNLOAD_BUFFER_BYTES contiguous bytes to `host`, and waits for them. */
void bytes_download(struct sequence *sequence, void *host, char *on_device, int64_t bytes);

/* Reserves space in the upload buffer for the view's elements, packed. Fill it, and pass it to
 * view_upload. NULL unless the sequence is live. */
char *upload_buffer_reserve(struct sequence *sequence, struct view view);
void view_upload(struct sequence *sequence, struct view view, char *buffer);

/* The fixed table of random numbers, uniform with mean 0 and variance 1, and real in every type.
 * view_upload_random fills a view of at most RANDOM_ROWS by RANDOM_COLUMNS. random_numbers returns
 * the whole table as one column, which kernels read from pinned host memory. */
void view_upload_random(struct sequence *sequence, struct view view);
struct view random_numbers(enum type type);
