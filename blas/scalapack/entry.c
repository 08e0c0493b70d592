/* Binds each entry point lazily, at its first call, so that ScaLAPACK may be loaded after
 * blasmux. */
#include "blas/scalapack/entry.h"

#include "blas/scalapack/library.h"
#include "client/collective/entry.h"

enum { UNBOUND, BINDING, BOUND };

__attribute__((constructor)) static void rank_register(void)
{
    blasmux_private_register_rank();
}

void scalapack_enter(struct scalapack_entry *entry, void *const *given)
{
    if (atomic_load_explicit(&entry->state, memory_order_acquire) == BOUND) {
        blasmux_private_pool(&entry->pooled, given);
        return;
    }
    /* No lock is held around the dynamic linker: threads that race find the same symbols. The
     * winner of the compare-and-swap caches them, and its release store of BOUND publishes
     * entry->pooled to the acquire load above. */
    struct pooled_entry found = {entry->pooled.routine, entry->pooled.type,
                                 library_require(entry->name, NULL)};
    found.blacs = blacs_find(found.target);
    if (atomic_compare_exchange_strong(&entry->state, &(int){UNBOUND}, BINDING)) {
        entry->pooled.target = found.target;
        entry->pooled.blacs = found.blacs;
        atomic_store_explicit(&entry->state, BOUND, memory_order_release);
    }
    blasmux_private_pool(&found, given);
}

/* pilaenv_ tells PBLAS the width of its panels. This one raises it to blasmux_private_panel_width.
 * The result has 64 bits so that it can pass on an integer of either width. */
typedef int64_t panel_query(const void *context, const char *type, size_t length);
__attribute__((visibility("default"))) panel_query pilaenv_;

int64_t pilaenv_(const void *context, const char *type, size_t length)
{
    static _Atomic cpu_function target;
    if (!target)
        target = library_require("pilaenv_", NULL);
    int64_t own = ((panel_query *)target)(context, type, length);
    int32_t agreed = blasmux_private_panel_width();
    return agreed > 0 && agreed > (int32_t)own ? agreed : own;
}
