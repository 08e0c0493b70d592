/* The table of drivers. */
#include "server/device/drivers.h"

#include "server/device/drivers_eigen.h"
#include "server/device/drivers_general.h"
#include "server/device/drivers_linear.h"
#include "server/device/drivers_qr.h"
#include "server/device/drivers_svd.h"

static void (*const drivers[OP_COUNT])(struct sequence *sequence, struct call *call) = {
    [OP_GETRF] = getrf_drive,
    [OP_GETRS] = getrs_drive,
    [OP_GESV] = gesv_drive,
    [OP_POTRF] = potrf_drive,
    [OP_POTRS] = potrs_drive,
    [OP_POSV] = posv_drive,
    [OP_GETRI] = getri_drive,
    [OP_POTRI] = potri_drive,
    [OP_TRTRI] = trtri_drive,
    [OP_TRTRS] = trtrs_drive,
    [OP_HEEVD] = heevd_drive,
    [OP_HEEVX] = heevx_drive,
    [OP_HEGVD] = hegvd_drive,
    [OP_HEGVX] = hegvx_drive,
    [OP_HEGST] = hegst_drive,
    [OP_GEQRF] = geqrf_drive,
    [OP_UNGQR] = ungqr_drive,
    [OP_UNMQR] = unmqr_drive,
    [OP_GELS] = gels_drive,
    [OP_GESVD] = gesvd_drive,
    [OP_GESDD] = gesdd_drive,
    [OP_GELSS] = gelss_drive,
    [OP_GEEV] = geev_drive,
    [OP_HEGV_INVERTING] = hegv_inverting_drive,
    [OP_HEGV_INVERTED] = hegv_inverted_drive,
};

/* For each driver, the kernel that writes its last output, after which it only checks.
 * device->solve waits for each of these kernels, so the outputs are then ready to download. */
static const enum op last_writers[OP_COUNT] = {
    [OP_GETRF] = OP_GETRF, [OP_GETRS] = OP_GETRS, [OP_GESV] = OP_GETRS,
    [OP_POTRF] = OP_POTRF, [OP_POTRS] = OP_POTRS, [OP_POSV] = OP_POTRS,
};
_Static_assert(OP_GEMM == 0, "no driver's last writer is gemm, so 0 stands for none");

void driver_run(struct sequence *sequence, struct call *call)
{
    sequence->last_writer = last_writers[call->op];
    drivers[call->op](sequence, call);
}
