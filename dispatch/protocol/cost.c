/* Estimates of device time. The router corrects them from what it observes. */
#include "protocol/cost.h"

/* The least time that checking a LAPACK result takes, because of its round trips to the host. */
#define CHECK_NS 5e5
/* A solver's column-by-column work leaves most of the GPU idle, so this many solves do that part in
 * the time of one. On an H200, whole eigenproblems and SVDs reach from 1.6 to 3. */
#define SOLVES_OVERLAP 2.5

static double flops_ns(const struct rates *rates, const struct call *call)
{
    return call_flops(call) / (rates->flops[call->type] * call_operation(call)->efficiency);
}

static double serial_ns(const struct call *call)
{
    return (double)call_columns(call) * call_operation(call)->column_ns +
           (call_is_whole(call) ? CHECK_NS : 0);
}

double cost_kernel_ns(const struct rates *rates, const struct call *call)
{
    return flops_ns(rates, call) + serial_ns(call);
}

double cost_shared_kernel_ns(const struct rates *rates, const struct call *call)
{
    return flops_ns(rates, call) + serial_ns(call) / (call_is_whole(call) ? SOLVES_OVERLAP : 1);
}

double cost_link_ns(const struct rates *rates, double upload_bytes, double download_bytes)
{
    double both = upload_bytes < download_bytes ? upload_bytes : download_bytes;
    return both / rates->duplex + (upload_bytes - both) / rates->upload +
           (download_bytes - both) / rates->download;
}
