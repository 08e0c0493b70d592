/* ?copy: y = x. copy_gate.S sends short and contiguous copies straight to the CPU library. The
 * others come here, and may be shared among the copy threads. */
#include "blas/entry.h"
#include "client/offload/shared_copy.h"
#include "client/route/caller.h"

/* The arguments' indexes, which are the same in Fortran and CBLAS. */
enum { PLACE_N, PLACE_X, PLACE_INCX, PLACE_Y, PLACE_INCY };

void copy_gate_fortran(void);
void copy_gate_cblas(void);

/* With a negative increment, BLAS starts at the vector's far end. */
static char *first_element(char *vector, int64_t count, int64_t step_bytes)
{
    return step_bytes < 0 ? vector - (count - 1) * step_bytes : vector;
}

static cpu_function copy_enter(const struct binding *binding, const struct frame *frame)
{
    void *const *words = frame->words;
    int64_t count = frame_integer(binding, frame, PLACE_N);
    if (count < binding->gate || caller_mode() == MODE_CPU)
        return binding->target;
    int64_t element_bytes = type_bytes(binding->entry->type);
    int64_t from_step_bytes = frame_integer(binding, frame, PLACE_INCX) * element_bytes;
    int64_t to_step_bytes = frame_integer(binding, frame, PLACE_INCY) * element_bytes;
    /* The first call through a binding bypasses copy_gate.S, so its test is repeated here. */
    if (from_step_bytes == element_bytes && to_step_bytes == element_bytes)
        return binding->target;
    struct strided_copy copy = {first_element(words[PLACE_X], count, from_step_bytes),
                                first_element(words[PLACE_Y], count, to_step_bytes),
                                from_step_bytes,
                                to_step_bytes,
                                count,
                                element_bytes};
    enum copy_outcome outcome = shared_copy_try(&copy);
    if (outcome == COPY_TIMED) {
        ((void (*)(void *, void *, void *, void *, void *))binding->target)(
            words[PLACE_N], words[PLACE_X], words[PLACE_INCX], words[PLACE_Y], words[PLACE_INCY]);
        shared_copy_record_time(&copy);
    }
    return outcome == COPY_DECLINED ? binding->target : NULL;
}

static cpu_function copy_prepare(struct binding *binding)
{
    binding->gate = SHARED_COPY_LEAST_COUNT;
    if (!binding->width_is_known)
        return binding->target;
    return binding->entry->convention == CBLAS ? copy_gate_cblas : copy_gate_fortran;
}

static const struct entry_kind copy_kind = {copy_prepare, copy_enter};

#define COPY(convention, its_type, plain, wide, wheel, wide_wheel) \
    ENTRIES(plain, wide, wheel, wide_wheel, &copy_kind, convention, .type = (its_type))

COPY(FORTRAN, F32, scopy_, scopy_64_, scipy_scopy_, scipy_scopy_64_)
COPY(FORTRAN, F64, dcopy_, dcopy_64_, scipy_dcopy_, scipy_dcopy_64_)
COPY(FORTRAN, C32, ccopy_, ccopy_64_, scipy_ccopy_, scipy_ccopy_64_)
COPY(FORTRAN, C64, zcopy_, zcopy_64_, scipy_zcopy_, scipy_zcopy_64_)
COPY(CBLAS, F32, cblas_scopy, cblas_scopy64_, scipy_cblas_scopy, scipy_cblas_scopy64_)
COPY(CBLAS, F64, cblas_dcopy, cblas_dcopy64_, scipy_cblas_dcopy, scipy_cblas_dcopy64_)
COPY(CBLAS, C32, cblas_ccopy, cblas_ccopy64_, scipy_cblas_ccopy, scipy_cblas_ccopy64_)
COPY(CBLAS, C64, cblas_zcopy, cblas_zcopy64_, scipy_cblas_zcopy, scipy_cblas_zcopy64_)
