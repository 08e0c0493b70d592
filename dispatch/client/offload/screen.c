/* Keeps non-finite and badly scaled matrices off the GPU, by their floating-point exponents. */
#include "client/offload/screen.h"

static uint32_t bias_of(enum type type)
{
    return type_is_single(type) ? 127 : 1023;
}

/* Magnitudes must lie within 2 to the power of plus or minus this. That leaves room to square an
 * element and to add up a column of such squares. */
static uint32_t bound_of(enum type type)
{
    return type_is_single(type) ? 50 : 480;
}

bool screen_wants(const struct call *call, enum operand operand)
{
    return call_is_whole(call) && call_operation(call)->operands[operand].element != ELEMENT_PIVOT;
}

bool screen_passes(const struct call *call, const uint32_t exponents[OPERAND_COUNT])
{
    uint32_t bias = bias_of(call->type);
    uint32_t bound = bound_of(call->type);
    for (enum operand operand = 0; operand < OPERAND_COUNT; operand++) {
        bool too_small = call_operation(call)->operands[operand].scale_matters &&
                         call_shape(call, operand).is_input && exponents[operand] <= bias - bound;
        if (too_small || exponents[operand] >= bias + bound)
            return false;
    }
    return true;
}

bool screen_product_is_quiet(struct copy_workers *workers, const struct call *call)
{
    double scale = 1 + __builtin_fabs(call->alpha.re) + __builtin_fabs(call->alpha.im);
    bool quiet = call_operation(call)->plan == PLAN_PRODUCT &&
                 scale * (double)call->k < (type_is_single(call->type) ? 0x1p24 : 0x1p60);
    for (enum operand operand = OPERAND_A; operand <= OPERAND_B && quiet; operand++) {
        struct shape shape = call_shape(call, operand);
        if (!shape.is_input)
            continue;
        struct copy_task task = copy_task_over(call, operand, shape);
        task.scans = task.skips_nans = true;
        copy_workers_run(workers, &task);
        quiet = task.exponent < bias_of(call->type) + bound_of(call->type);
    }
    return quiet;
}
