/* What the server asks of a GPU. A device holds no policy. Functions that return int give 0 or
 * -errno, and `trouble` then says why. Each stream is used by one thread only. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "protocol/gpu.h"
#include "protocol/wire.h"
#include "routines/call.h"

/* Stream numbers. Uploads, downloads and the solvers come first; the last solver's stream has high
 * priority. From STREAM_COMPUTE on there are BLASMUX_STREAMS streams for large calls, and then as
 * many of high priority for express calls. */
enum {
    LINK_STREAMS = 2,
    STREAM_UPLOAD = 0,
    STREAM_DOWNLOAD = STREAM_UPLOAD + LINK_STREAMS,
    STREAM_SOLVER = STREAM_DOWNLOAD + LINK_STREAMS,
    STREAM_COMPUTE = STREAM_SOLVER + SOLVERS,
    STREAM_SHORT_SOLVER = STREAM_COMPUTE - 1,
    STREAM_LIMIT = STREAM_COMPUTE + 2 * MAX_STREAMS,
    STREAM_DEPTH = 32, /* steps queued on one stream */
    STREAM_STAMPS = 2 * STREAM_DEPTH,
};

static inline bool stream_is_for_solver(int stream)
{
    return stream >= STREAM_SOLVER && stream < STREAM_COMPUTE;
}

/* A 2D copy of `height` rows of `width` bytes. The pitches are in bytes. */
struct transfer {
    char *host, *device;
    int64_t host_pitch, device_pitch;
    int64_t width, height;
    bool upload;
};

struct workspace {
    char *base;
    int64_t bytes;
};

enum { TROUBLE_BYTES = 512 };

/* Finds and loads the cuSOLVER module, or returns NULL and writes the cause to `trouble`. Any
 * thread may call it. */
typedef const struct solver_module *solver_loader(char *trouble, size_t bytes);

struct device {
    /* NULL in the simulated device. Called before `open`. */
    void (*solver_loader_set)(solver_loader *load);
    /* -EBUSY if another process holds the GPU in exclusive mode. */
    int (*open)(const struct gpu *gpu, int compute_streams);
    /* May be NULL. Called when calibration has ended, so all later work is for clients. */
    void (*opened_to_clients)(void);
    /* The text of this thread's last error. */
    const char *(*trouble)(void);
    /* Fails if the context has a sticky error, after which it cannot be used. */
    int (*check)(void);

    /* These two do not wait for what the streams are doing. */
    char *(*allocate)(int64_t bytes);
    void (*release)(char *memory, int64_t bytes);
    /* Returns the address by which kernels reach the memory, or NULL. */
    char *(*pin)(char *memory, int64_t bytes);
    /* Waits for all streams. */
    void (*unpin)(char *memory, int64_t bytes);

    /* These queue work on a stream. `run` takes gemm, symm, hemm, trmm and trsm. `mark` has the
     * device write `value` to host memory once all earlier work on the stream is done. `stamp` has
     * it record the time, in one of the stream's STREAM_STAMPS slots. */
    int (*copy)(int stream, const struct transfer *transfer);
    int (*run)(int stream, const struct call *call, bool tf32);
    int (*mark)(int stream, uint32_t value);
    int (*stamp)(int stream, int index);

    /* The value of the last mark that the stream has passed. It costs one load, and no driver
     * call. */
    uint32_t (*marked)(int stream);
    /* When the stream passed a stamp, on the host's monotonic clock. */
    int64_t (*stamp_ns)(int stream, int index);

    /* Loads cuSOLVER, and makes the handles that this thread needs to run drivers on a stream.
     * Calling it is optional: `solve` does the same on first use. */
    int (*solver_open)(int stream);
    /* May be NULL. Called on a solver's thread just before a driver runs. */
    void (*driver_begins)(void);
    /* Runs one of a driver's kernels on a solver's stream. It waits for a kernel that has an
     * `info`, and may only queue the others. Eigenproblems and SVDs always compute their vectors.
     * If workspace->base is NULL it is a workspace query, which only sets workspace->bytes and
     * which another thread may make while the stream is in use. Returns -EDOM if `info` is not 0,
     * -E2BIG if cuSOLVER refuses the dimensions, and -ENOSYS if it lacks the kernel or is
     * missing. */
    int (*solve)(int stream, const struct call *call, struct workspace *workspace);
};

/* The device that this server uses. */
extern const struct device *device;

extern const struct device device_sim;
