/* Measures the link and the kernels when the server starts. A rate that came out far too low would
 * keep calls off this GPU for as long as the server lives, and the program that starts a server
 * often fills the cores meanwhile. So rates are timed on the device's clock, and the best of
 * several tries counts. */
#include "server/calibrate.h"

#include <errno.h>
#include <sched.h>
#include <sys/mman.h>

#include "base/clock.h"
#include "server/device/device.h"
#include "settings/settings.h"

#define LARGEST_COPY_BYTES (8 * MIB)
/* A benchmark stops growing before its predicted time exceeds this. */
#define AFFORDABLE_NS (50 * MILLISECOND)
/* Added to BLASMUX_TIMEOUT, since a kernel's first launch may have to load it. */
#define FIRST_LAUNCH_NS (5 * SECOND)
/* Spin for longer than a round trip before yielding, since a yielded core may not come back for a
 * time slice. */
#define SPIN_NS (100 * MICROSECOND)

enum { LARGEST_ORDER = 2048, TRIES = 3 };
enum { STAMP_START, STAMP_END };

static const int used_streams[] = {STREAM_UPLOAD, STREAM_DOWNLOAD, STREAM_COMPUTE};

/* An upload, a download and a square dgemm, each on its own stream. Any of them may be empty. */
struct benchmark {
    int64_t upload_bytes, download_bytes, order;
    char *host, *memory;
    bool is_round_trip; /* timed on the host's clock, not the device's */
};

/* Once set, nothing is freed or unpinned, since unpinning would wait for the hung device. */
static bool has_hung;

/* Queues the mark `value` on each used stream, and waits until all have passed it. */
static int streams_await(uint32_t value)
{
    int error = 0;
    for (int i = 0; i < LENGTH(used_streams) && !error; i++)
        error = device->mark(used_streams[i], value);
    struct stopwatch stopwatch = stopwatch_start();
    int64_t allowed_ns = settings_get()->timeout_ns + FIRST_LAUNCH_NS;
    for (int i = 0; i < LENGTH(used_streams); i++) {
        while (!error && !has_hung && device->marked(used_streams[i]) != value) {
            if (stopwatch.waited_ns > SPIN_NS)
                sched_yield();
            has_hung = stopwatch_tick(&stopwatch, clock_now_ns()) > allowed_ns;
        }
    }
    return has_hung ? -ETIMEDOUT : error;
}

static int benchmark_launch(const struct benchmark *benchmark)
{
    int64_t up = benchmark->upload_bytes;
    int64_t down = benchmark->download_bytes;
    int64_t order = benchmark->order;
    int error = 0;
    if (up)
        error = device->copy(STREAM_UPLOAD, &(struct transfer){benchmark->host, benchmark->memory,
                                                               up, up, up, 1, true});
    if (down && !error)
        error = device->copy(STREAM_DOWNLOAD,
                             &(struct transfer){benchmark->host + up, benchmark->memory + up, down,
                                                down, down, 1, false});
    if (order && !error) {
        struct matrix input = {benchmark->memory, order};
        struct matrix output = {benchmark->memory + order * order * type_bytes(F64), order};
        struct call call = {OP_GEMM,
                            F64,
                            .trans_a = 'N',
                            .trans_b = 'N',
                            .m = order,
                            .n = order,
                            .k = order,
                            .alpha = {1, 0},
                            .matrix = {input, input, output}};
        error = device->run(STREAM_COMPUTE, &call, false);
    }
    return error;
}

static bool benchmark_uses(const struct benchmark *benchmark, int stream)
{
    return stream == STREAM_UPLOAD     ? benchmark->upload_bytes
           : stream == STREAM_DOWNLOAD ? benchmark->download_bytes
                                       : benchmark->order;
}

static int benchmark_stamp(const struct benchmark *benchmark, int stamp)
{
    int error = 0;
    for (int i = 0; i < LENGTH(used_streams) && !error; i++)
        if (!benchmark->is_round_trip && benchmark_uses(benchmark, used_streams[i]))
            error = device->stamp(used_streams[i], stamp);
    return error;
}

static int64_t benchmark_span_ns(const struct benchmark *benchmark)
{
    int64_t start_ns = INT64_MAX;
    int64_t end_ns = 0;
    for (int i = 0; i < LENGTH(used_streams); i++) {
        if (benchmark_uses(benchmark, used_streams[i])) {
            start_ns = min64(start_ns, device->stamp_ns(used_streams[i], STAMP_START));
            end_ns = max64(end_ns, device->stamp_ns(used_streams[i], STAMP_END));
        }
    }
    return max64(end_ns - start_ns, 1);
}

/* Runs the benchmark once. Returns its time in ns, or -errno. */
static int64_t benchmark_run(const struct benchmark *benchmark)
{
    static uint32_t marks;
    int64_t start_ns = clock_now_ns();
    int error = benchmark_stamp(benchmark, STAMP_START);
    error = error ? error : benchmark_launch(benchmark);
    error = error ? error : benchmark_stamp(benchmark, STAMP_END);
    error = error ? error : streams_await(++marks);
    return error                      ? error
           : benchmark->is_round_trip ? clock_now_ns() - start_ns
                                      : benchmark_span_ns(benchmark);
}

/* The least time of TRIES runs, or -errno. */
static int64_t benchmark_time_ns(struct benchmark benchmark)
{
    if (has_hung)
        return -ETIMEDOUT;
    int64_t bytes = max64(benchmark.upload_bytes + benchmark.download_bytes,
                          2 * benchmark.order * benchmark.order * 8) +
                    256;
    benchmark.memory = device->allocate(bytes);
    if (!benchmark.memory)
        return -ENOMEM;
    int64_t best_ns = FOREVER;
    for (int i = 0; i < TRIES && best_ns > 0; i++)
        best_ns = min64(best_ns, benchmark_run(&benchmark));
    if (!has_hung)
        device->release(benchmark.memory, bytes);
    return best_ns;
}

/* Bytes in one direction, or flops. */
static int64_t benchmark_work(struct benchmark benchmark)
{
    return max64(benchmark.upload_bytes, benchmark.download_bytes) +
           2 * benchmark.order * benchmark.order * benchmark.order;
}

static struct benchmark benchmark_grown(struct benchmark benchmark, int64_t times)
{
    benchmark.upload_bytes = min64(benchmark.upload_bytes * times, LARGEST_COPY_BYTES);
    benchmark.download_bytes = min64(benchmark.download_bytes * times, LARGEST_COPY_BYTES);
    benchmark.order = min64(benchmark.order * times, LARGEST_ORDER);
    return benchmark;
}

static bool benchmark_is_affordable(struct benchmark benchmark, double rate)
{
    return (double)benchmark_work(benchmark) <= rate * (double)AFFORDABLE_NS;
}

/* Returns the best rate in bytes or flops per ns, or 0 if even the smallest benchmark fails. The
 * benchmark grows fourfold while that is affordable or latency dominates, so a slow device is not
 * kept busy for long. But a wait behind another program's work also looks like slowness. So it then
 * goes on doubling, if affordable, until its rate is within a factor of 2 of the best so far. */
static double benchmark_rate(struct benchmark benchmark, int64_t latency_ns)
{
    double best = 0;
    for (int64_t time_ns; (time_ns = benchmark_time_ns(benchmark)) > 0;) {
        double rate = (double)benchmark_work(benchmark) / (double)time_ns;
        bool agrees = rate < 2 * best && best < 2 * rate;
        best = greater(best, rate);
        bool is_quick = time_ns <= 2 * latency_ns ||
                        benchmark_is_affordable(benchmark_grown(benchmark, 4), best);
        struct benchmark next = benchmark_grown(benchmark, is_quick ? 4 : 2);
        if (benchmark_work(next) == benchmark_work(benchmark) ||
            (!is_quick && (agrees || !benchmark_is_affordable(next, best))))
            break;
        benchmark = next;
    }
    return best;
}

static int rates_measure(struct rates *rates, char *host)
{
    const int64_t first = LARGEST_COPY_BYTES / 64;
    int64_t latency_ns =
        benchmark_time_ns((struct benchmark){256, 256, 8, host, .is_round_trip = true});
    if (latency_ns < 0)
        return -EIO;
    rates->latency_ns = (double)latency_ns;
    rates->upload = benchmark_rate((struct benchmark){first, 0, .host = host}, latency_ns);
    rates->download = benchmark_rate((struct benchmark){0, first, .host = host}, latency_ns);
    rates->duplex = benchmark_rate((struct benchmark){first, first, .host = host}, latency_ns);
    /* A complex product runs at about the flop rate of a real one. */
    rates->flops[F64] = rates->flops[C64] =
        benchmark_rate((struct benchmark){0, 0, 128}, latency_ns);
    double all = rates->upload * rates->download * rates->duplex * rates->flops[F64];
    return all > 0 ? streams_await(0) : -EIO;
}

int calibrate(struct rates *rates, const struct gpu *gpu)
{
    const size_t bytes = 2 * LARGEST_COPY_BYTES;
    char *host = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (host == MAP_FAILED)
        return -ENOMEM;
    int error = -ENOMEM;
    if (device->pin(host, (int64_t)bytes)) {
        error = rates_measure(rates, host);
        if (has_hung)
            return -ETIMEDOUT;
        device->unpin(host, (int64_t)bytes);
    }
    munmap(host, bytes);
    /* Single precision is not measured, since loading its kernels would take longer than all of the
     * above. It gets the model's nominal rate, scaled up by as much as double precision beat its
     * own. */
    rates->flops[F32] = rates->flops[C32] =
        gpu->single_flops * greater(rates->flops[F64] / gpu->double_flops, 1);
    return error;
}
