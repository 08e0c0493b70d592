/* The server's calibration, on a mock device whose clock advances by the modelled time of each copy
 * and kernel. */
#include "server/calibrate.h"
#include "base/clock.h"
#include "routines/operands.h"
#include "server/device/device.h"
#include "tests/support/fixture.h"

TestSuite(calibrate, .timeout = 300);

#define LAUNCH_NS (2 * MICROSECOND)

static struct {
    double link, flops;           /* bytes and flops per ns */
    int64_t host_delay_ns;        /* the host is descheduled for this long at each poll */
    int64_t other_ns;             /* another program delays a dgemm by this long */
    int64_t other_from, other_to; /* the orders that it delays */
    int64_t largest_order;
} gpu = {.link = 50, .flops = 50000};

static struct {
    int64_t now_ns, stamps[STREAM_STAMPS];
    uint32_t mark;
} streams[STREAM_LIMIT];

static char *memory_give(int64_t bytes)
{
    static char memory[128 * MIB];
    cr_assert_leq(bytes, (int64_t)sizeof memory);
    return memory;
}

static char *pin_pretend(char *memory, int64_t bytes)
{
    (void)bytes;
    return memory;
}

static void memory_ignore(char *memory, int64_t bytes)
{
    (void)memory;
    (void)bytes;
}

static int copy_count(int stream, const struct transfer *transfer)
{
    streams[stream].now_ns += LAUNCH_NS + (int64_t)((double)transfer->width / gpu.link);
    return 0;
}

static int run_count(int stream, const struct call *call, bool tf32)
{
    (void)tf32;
    bool waits = call->m >= gpu.other_from && call->m <= gpu.other_to;
    streams[stream].now_ns +=
        LAUNCH_NS + (waits ? gpu.other_ns : 0) + (int64_t)(call_flops(call) / gpu.flops);
    gpu.largest_order = max64(gpu.largest_order, call->m);
    return 0;
}

/* The host waits for its marks, so all streams go on from the latest one's time. */
static int mark_set(int stream, uint32_t value)
{
    for (int other = 0; other < STREAM_LIMIT; other++)
        streams[other].now_ns = max64(streams[other].now_ns, streams[stream].now_ns);
    streams[stream].mark = value;
    return 0;
}

static uint32_t mark_read(int stream)
{
    if (gpu.host_delay_ns)
        clock_nap(gpu.host_delay_ns);
    return streams[stream].mark;
}

static int stamp_set(int stream, int index)
{
    streams[stream].stamps[index] = streams[stream].now_ns;
    return 0;
}

static int64_t stamp_read(int stream, int index)
{
    return streams[stream].stamps[index];
}

const struct device *device = &(const struct device){.allocate = memory_give,
                                                     .release = memory_ignore,
                                                     .pin = pin_pretend,
                                                     .unpin = memory_ignore,
                                                     .copy = copy_count,
                                                     .run = run_count,
                                                     .mark = mark_set,
                                                     .stamp = stamp_set,
                                                     .marked = mark_read,
                                                     .stamp_ns = stamp_read};

static void rates_expect(double flops_share)
{
    struct rates rates = {0};
    cr_assert_eq(calibrate(&rates, &(struct gpu){.single_flops = 1, .double_flops = 1}), 0);
    const double links[] = {rates.upload, rates.download, rates.duplex};
    for (int i = 0; i < LENGTH(links); i++)
        cr_expect(links[i] > 0.95 * gpu.link && links[i] <= gpu.link, "%d: %g", i, links[i]);
    for (enum type type = 0; type < TYPE_COUNT; type++)
        cr_expect(rates.flops[type] > flops_share * gpu.flops && rates.flops[type] <= gpu.flops,
                  "type %d: %g", type, rates.flops[type]);
}

Test(calibrate, a_host_without_a_free_core_measures_the_true_rates)
{
    gpu.host_delay_ns = MILLISECOND;
    rates_expect(0.95);
}

Test(calibrate, a_wait_behind_another_program_does_not_end_the_measuring)
{
    /* Each row delays a range of orders, and gives the least share of the true rate that must be
     * measured. Only a delay that includes the largest order may lower the rate. */
    static const struct {
        int64_t from, to;
        double share;
    } waits[] = {{128, 128, 0.95}, {512, 512, 0.95}, {128, 1024, 0.95}, {128, 2048, 0.1}};
    gpu.other_ns = 2 * MILLISECOND;
    for (int i = 0; i < LENGTH(waits); i++) {
        gpu.other_from = waits[i].from;
        gpu.other_to = waits[i].to;
        rates_expect(waits[i].share);
    }
}

Test(calibrate, a_slow_gpu_is_spared_the_largest_benchmark)
{
    gpu.flops = 50;
    rates_expect(0.95);
    cr_expect_eq(gpu.largest_order, 512);
}
