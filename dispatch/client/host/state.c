/* The floating-point environment, errno and the cancellation state. <fenv.h> would need libm. */
#include "client/host/state.h"

#include <errno.h>
#include <float.h>
#include <pthread.h>

#ifdef __x86_64__
#include <xmmintrin.h>

enum {
    INVALID = _MM_EXCEPT_INVALID,
    BY_ZERO = _MM_EXCEPT_DIV_ZERO,
    OVERFLOWED = _MM_EXCEPT_OVERFLOW
};
enum { ROUNDING_BITS = _MM_ROUND_MASK };

/* MXCSR holds both the controls and the flags. */
static uint64_t float_control_get(void)
{
    return _mm_getcsr();
}

static void float_control_set(uint64_t control, bool masked)
{
    _mm_setcsr((unsigned)control | (masked ? _MM_MASK_MASK : 0));
}
#else
enum { INVALID = 1, BY_ZERO = 2, OVERFLOWED = 4 };
#define ROUNDING_BITS (UINT64_C(3) << (32 + 22))

/* FPCR in the upper 32 bits, and FPSR in the lower. */
static uint64_t float_control_get(void)
{
    uint64_t control;
    uint64_t flags;
    __asm__ volatile("mrs %0, fpcr; mrs %1, fpsr" : "=r"(control), "=r"(flags) : : "memory");
    return control << 32 | (uint32_t)flags;
}

static void float_control_set(uint64_t control, bool masked)
{
    const uint64_t traps = masked ? 0x9f00 : 0;
    __asm__ volatile("msr fpcr, %0; msr fpsr, %1"
                     :
                     : "r"(control >> 32 & ~traps), "r"(control & UINT32_MAX)
                     : "memory");
}
#endif

struct host_state host_state_save(void)
{
    struct host_state saved = {float_control_get(), errno};
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &saved.cancel_state);
    float_control_set(saved.float_control, true);
    return saved;
}

void host_state_restore(struct host_state saved)
{
    float_control_set(saved.float_control, false);
    pthread_setcancelstate(saved.cancel_state, NULL);
    errno = saved.saved_errno;
}

bool host_rounds_to_nearest(void)
{
    return !(float_control_get() & ROUNDING_BITS);
}

unsigned host_exceptions_take(void)
{
    uint64_t control = float_control_get();
    unsigned raised = (unsigned)control & (INVALID | BY_ZERO | OVERFLOWED);
    if (raised)
        float_control_set(control ^ raised, false);
    return raised;
}

void host_exceptions_raise(unsigned exceptions)
{
    volatile double huge = DBL_MAX;
    volatile double zero = 0;
    volatile double result = 0;
    if (exceptions & OVERFLOWED)
        result = huge * 2;
    if (exceptions & BY_ZERO)
        result = 1 / zero;
    if (exceptions & INVALID)
        result = 0 / zero;
    (void)result;
}
