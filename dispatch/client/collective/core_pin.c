/* Pins a waiting rank's thread to one core, and unpins it. A thread that is already bound to one
 * core, or whose affinity cannot be read, is left alone. */
#include "client/collective/core_pin.h"

struct core_pin core_pin_prepare(void)
{
    struct core_pin pin = {sched_getcpu()};
    if (sched_getaffinity(0, sizeof pin.affinity, &pin.affinity) != 0 ||
        CPU_COUNT(&pin.affinity) == 1)
        pin.core = -1;
    return pin;
}

void core_pin_apply(const struct core_pin *pin)
{
    cpu_set_t one = {{0}};
    if (pin->core < 0)
        return;
    CPU_SET((size_t)pin->core, &one);
    sched_setaffinity(0, sizeof one, &one);
}

void core_pin_undo(const struct core_pin *pin)
{
    if (pin->core >= 0)
        sched_setaffinity(0, sizeof pin->affinity, &pin->affinity);
}
