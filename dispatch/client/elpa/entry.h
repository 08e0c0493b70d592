/* How the ELPA routines of libblasmux_scalapack.so call the client. See collective/entry.h. */
#pragma once

#include "cpu/library.h"
#include "routines/elpa_names.h"

/* The program's mpi_comm_rank_, mpi_comm_split_, mpi_comm_free_, mpi_allreduce_, mpi_send_,
 * mpi_recv_, mpi_type_create_f90_integer_, mpi_op_create_ and mpi_op_free_. */
struct mpi {
    cpu_function rank, split, free, allreduce, send, receive, type_create, op_create, op_free;
};

/* How gfortran passes a polymorphic object, such as ELPA's `self`. */
struct elpa_object {
    void *handle; /* as in ELPA's C API */
    const void *vtable;
};

struct elpa_entry {
    enum elpa_routine routine;
    enum type type;
    cpu_function target; /* the program's own routine */
    /* That ELPA's elpa_get_integer, or NULL if no call of this routine is to be pooled. */
    cpu_function get_integer;
    struct mpi mpi; /* all NULL if any is missing */
};

/* Makes the call, pooled or by entry->target. `given` holds the Fortran arguments. `is_tuned` says
 * that ELPA's autotuning is to time the call. */
__attribute__((visibility("default"))) void
blasmux_private_pool_elpa(const struct elpa_entry *entry, void *const *given, bool is_tuned);
