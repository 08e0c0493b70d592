/* ELPA's solvers, by the names that gfortran gives them inside libelpa. The Fortran API reaches
 * them through a vtable and the C API through the PLT, and the dynamic linker fills both by name.
 * So an ELPA from another compiler, or one that binds its own names, never calls these. */
#include <stdatomic.h>

#include "blas/lapack/arity.h"
#include "blas/scalapack/entry.h"
#include "blas/scalapack/library.h"

/* One entry point's cache of what it found in the first ELPA that called it. */
struct elpa_binding {
    const char *name;
    struct elpa_entry entry;
    /* Set by the one thread that fills in `entry`. */
    atomic_flag is_claimed;
    /* That ELPA's vtable. Its release store publishes `entry` to the acquire load in elpa_enter. */
    const void *_Atomic vtable;
};

/* Whether the last elpa_autotune_step asked ELPA to time the calls that follow. */
static atomic_bool is_tuned;

/* A process may have two ELPAs, with and without OpenMP. Each call goes to the one that holds the
 * vtable of its `self`, given[0]. Only the first ELPA's symbols are cached. */
static void elpa_enter(struct elpa_binding *binding, void *const *given)
{
    const void *vtable = ((const struct elpa_object *)given[0])->vtable;
    if (atomic_load_explicit(&binding->vtable, memory_order_acquire) == vtable) {
        blasmux_private_pool_elpa(&binding->entry, given, is_tuned);
        return;
    }
    struct elpa_entry found = {binding->entry.routine, binding->entry.type,
                               library_require(binding->name, vtable)};
    found.get_integer = elpa_getter_find(vtable, found.type);
    found.mpi = mpi_find(vtable);
    if (!atomic_flag_test_and_set(&binding->is_claimed)) {
        binding->entry.target = found.target;
        binding->entry.get_integer = found.get_integer;
        binding->entry.mpi = found.mpi;
        atomic_store_explicit(&binding->vtable, vtable, memory_order_release);
    }
    blasmux_private_pool_elpa(&found, given, is_tuned);
}

/* The start of every name in ELPA's module. It is reserved in C, so each is an assembler label. */
#define MODULE "__elpa_impl_MOD_"

/* Defines a routine of `count` arguments in one type. */
#define ELPA(symbol, routine, type, count)                                                        \
    __attribute__((visibility("default"))) void symbol(LIST_##count(AS_POINTER)) __asm__(         \
        MODULE #symbol);                                                                          \
    void symbol(LIST_##count(AS_POINTER))                                                         \
    {                                                                                             \
        static struct elpa_binding binding = {MODULE #symbol, {routine, type}, ATOMIC_FLAG_INIT}; \
        elpa_enter(&binding, (void *[]){LIST_##count(AS_NAME)});                                  \
    }

ELPA(elpa_eigenvalues_a_h_a_f, ELPA_EIGENVALUES, F32, 4)
ELPA(elpa_eigenvalues_a_h_a_d, ELPA_EIGENVALUES, F64, 4)
ELPA(elpa_eigenvalues_a_h_a_fc, ELPA_EIGENVALUES, C32, 4)
ELPA(elpa_eigenvalues_a_h_a_dc, ELPA_EIGENVALUES, C64, 4)

ELPA(elpa_eigenvectors_a_h_a_f, ELPA_EIGENVECTORS, F32, 5)
ELPA(elpa_eigenvectors_a_h_a_d, ELPA_EIGENVECTORS, F64, 5)
ELPA(elpa_eigenvectors_a_h_a_fc, ELPA_EIGENVECTORS, C32, 5)
ELPA(elpa_eigenvectors_a_h_a_dc, ELPA_EIGENVECTORS, C64, 5)

ELPA(elpa_generalized_eigenvalues_a_h_a_f, ELPA_GENERALIZED_EIGENVALUES, F32, 6)
ELPA(elpa_generalized_eigenvalues_a_h_a_d, ELPA_GENERALIZED_EIGENVALUES, F64, 6)
ELPA(elpa_generalized_eigenvalues_a_h_a_fc, ELPA_GENERALIZED_EIGENVALUES, C32, 6)
ELPA(elpa_generalized_eigenvalues_a_h_a_dc, ELPA_GENERALIZED_EIGENVALUES, C64, 6)

ELPA(elpa_generalized_eigenvectors_a_h_a_f, ELPA_GENERALIZED_EIGENVECTORS, F32, 7)
ELPA(elpa_generalized_eigenvectors_a_h_a_d, ELPA_GENERALIZED_EIGENVECTORS, F64, 7)
ELPA(elpa_generalized_eigenvectors_a_h_a_fc, ELPA_GENERALIZED_EIGENVECTORS, C32, 7)
ELPA(elpa_generalized_eigenvectors_a_h_a_dc, ELPA_GENERALIZED_EIGENVECTORS, C64, 7)

/* The last two, as they are called up to ELPA 2024.05. */
ELPA(elpa_generalized_eigenvalues_f, ELPA_GENERALIZED_EIGENVALUES, F32, 6)
ELPA(elpa_generalized_eigenvalues_d, ELPA_GENERALIZED_EIGENVALUES, F64, 6)
ELPA(elpa_generalized_eigenvalues_fc, ELPA_GENERALIZED_EIGENVALUES, C32, 6)
ELPA(elpa_generalized_eigenvalues_dc, ELPA_GENERALIZED_EIGENVALUES, C64, 6)

ELPA(elpa_generalized_eigenvectors_f, ELPA_GENERALIZED_EIGENVECTORS, F32, 7)
ELPA(elpa_generalized_eigenvectors_d, ELPA_GENERALIZED_EIGENVECTORS, F64, 7)
ELPA(elpa_generalized_eigenvectors_fc, ELPA_GENERALIZED_EIGENVECTORS, C32, 7)
ELPA(elpa_generalized_eigenvectors_dc, ELPA_GENERALIZED_EIGENVECTORS, C64, 7)

/* elpa_autotune_step returns true if ELPA is to time the calls before the next step. ELPA would
 * record no time for a pooled call, so those calls stay with ELPA. */
typedef int32_t tuning_step(const struct elpa_object *self, void *state, int32_t *error);
__attribute__((visibility("default")))
tuning_step autotune_step __asm__(MODULE "elpa_autotune_step");

int32_t autotune_step(const struct elpa_object *self, void *state, int32_t *error)
{
    cpu_function target = library_require(MODULE "elpa_autotune_step", self->vtable);
    int32_t is_unfinished = ((tuning_step *)target)(self, state, error);
    is_tuned = is_unfinished != 0;
    return is_unfinished;
}
