/* A series of kernels that share one workspace, on one solver's stream.
 *
 * A driver runs twice. The first is a dry run without a workspace: nothing is launched, and
 * `peak_bytes` measures how much it needs. The second has that workspace. Errors are sticky: after
 * the first, every function returns at once, so a driver is written as straight-line code. */
#pragma once

#include "server/device/device.h"

enum { SCRATCH_SCALARS = 1 << 16 };

struct sequence {
    int stream;
    struct workspace workspace;
    /* Called once the kernel `last_writer` has written the call's outputs, so that they can cross
     * the link while they are checked. */
    void (*outputs_release)(int stream);
    enum op last_writer;
    /* The workspace is a stack allocator: its top, and its high-water mark. */
    int64_t used_bytes, peak_bytes;
    /* The high-water mark including an optional retry in double precision, or 0. */
    int64_t wanted_bytes;
    /* 0, or the first -errno, as from device->solve. A check sets -ERANGE for a result that is not
     * accurate enough, and -EOVERFLOW for one that is not finite. */
    int error;
    bool has_queued; /* work has been queued since the last transfers_await */
    struct host_block *host_blocks;
    struct scalar *scratch;
};

/* A sequence is live if this is not the dry run, and nothing has failed so far. */
static inline bool sequence_is_live(const struct sequence *sequence)
{
    return sequence->workspace.base && !sequence->error;
}

/* Launches the kernel, or in the dry run queries its workspace. Skips it if m or n is 0. */
void sequence_run(struct sequence *sequence, struct call kernel);

/* Allocates a matrix in the workspace. To free it, restore `used_bytes` to its earlier value. */
struct matrix sequence_matrix(struct sequence *sequence, enum type type, int64_t rows,
                              int64_t cols);

/* Allocates a zeroed array on the host, which lasts until sequence_end. NULL unless the sequence is
 * live. */
void *sequence_allocate(struct sequence *sequence, int64_t count, size_t element_bytes);

/* The sequence's one host array of SCRATCH_SCALARS, which all callers share and which is not
 * zeroed. NULL unless the sequence is live. */
struct scalar *sequence_scratch(struct sequence *sequence);

/* Fails a live sequence with -ERANGE unless error <= bound. `what` names the check in the log. */
void sequence_require(struct sequence *sequence, const char *what, double error, double bound);

/* Whether the driver should go on to its fallback method. True if the first method did not converge
 * or failed its check; the error is then cleared. Also true in a dry run without error, so that the
 * fallback is measured too. */
bool sequence_retries(struct sequence *sequence);

/* Frees the sequence's host arrays. */
void sequence_end(struct sequence *sequence);
