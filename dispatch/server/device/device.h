/* What the server asks of a GPU. A device holds no policy. Functions that return int give 0 or
 * -errno, and `trouble` then says why. Each stream is used by one thread only. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "protocol/gpu.h"
#include "protocol/wire.h"
#include "routines/call.h"

/* After the fixed streams come STREAMS for large calls, and as many of high priority. Each solver
 * has a stream, and the last of those has high priority too. */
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

/* Finds and loads the solver's module, or returns NULL and says why. Any thread may call it. */
typedef const struct solver_module *solver_loader(char *trouble, size_t bytes);

struct device {
    /* The real device only, before `open`. */
    void (*solver_loader_set)(solver_loader *load);
    /* -EBUSY if another process holds the GPU in exclusive mode. */
    int (*open)(const struct gpu *gpu, int compute_streams);
    /* May be NULL. The server has finished measuring, and all that follows is for clients. */
    void (*opened_to_clients)(void);
    const char *(*trouble)(void);
    /* Fails once the context is beyond use. */
    int (*check)(void);

    /* These two do not wait for what the streams are doing. */
    char *(*allocate)(int64_t bytes);
    void (*release)(char *memory, int64_t bytes);
    /* Returns the address by which kernels reach the memory, or NULL. */
    char *(*pin)(char *memory, int64_t bytes);
    /* Waits for all streams. */
    void (*unpin)(char *memory, int64_t bytes);

    /* These queue work on a stream. `run` takes gemm, symm, hemm, trmm and trsm. */
    int (*copy)(int stream, const struct transfer *transfer);
    int (*run)(int stream, const struct call *call, bool tf32);
    int (*mark)(int stream, uint32_t value);
    int (*stamp)(int stream, int index);

    /* The last mark that the stream has passed. Costs one load. */
    uint32_t (*marked)(int stream);
    /* When the stream passed a stamp, on the host's monotonic clock. */
    int64_t (*stamp_ns)(int stream, int index);

    /* Loads the solver library, and makes what this thread needs to run drivers on a stream.
     * Without it, `solve` does so when it must. */
    int (*solver_open)(int stream);
    /* May be NULL. A driver is about to run. */
    void (*driver_begins)(void);
    /* Runs one of a driver's kernels on a solver's stream. One that has an `info` is waited for,
     * and others may only be queued. Eigenproblems and SVDs always compute their vectors. A
     * workspace without a base asks only for its size, which another thread may do meanwhile. Gives
     * -EDOM if `info` is not 0, -E2BIG if the library refuses the size, and -ENOSYS if it lacks the
     * kernel or is missing. */
    int (*solve)(int stream, const struct call *call, struct workspace *workspace);
};

/* The one in use. */
extern const struct device *device;

extern const struct device device_sim;
