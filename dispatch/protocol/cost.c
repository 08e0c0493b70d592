/* Estimates of device time. The router corrects them from what it observes. */
#include "protocol/cost.h"

/* The least that the check of a LAPACK result takes, in round trips to the host. */
#define CHECK_NS 5e5

double cost_kernel_ns(const struct rates *rates, const struct call *call)
{
    return call_flops(call) / (rates->flops[call->type] * call_operation(call)->efficiency) +
           (double)call_columns(call) * call_operation(call)->column_ns +
           (call_is_whole(call) ? CHECK_NS : 0);
}

double cost_link_ns(const struct rates *rates, double upload_bytes, double download_bytes)
{
    double both = upload_bytes < download_bytes ? upload_bytes : download_bytes;
    return both / rates->duplex + (upload_bytes - both) / rates->upload +
           (download_bytes - both) / rates->download;
}
