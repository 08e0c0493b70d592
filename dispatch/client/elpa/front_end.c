/* The front end for ELPA. A call's dimensions, grid and options are read from ELPA's object. All
 * its matrices have the same square blocks, and start on rank (0, 0). */
#include <string.h>

#include "base/log.h"
#include "base/sizes.h"
#include "client/collective/collective.h"
#include "client/elpa/mpi.h"

enum { ELPA_OK = 0, MAX_ARGUMENTS = 7 };

/* The cost model of the faster of ELPA's two solvers, with its AVX2 kernels. EFFICIENCY is its
 * fraction of pdgemm's rate when it computes all vectors, COLUMN_NS its time for each column, and
 * VALUES_SHARE the fraction of its work that the eigenvalues alone need. */
#define EFFICIENCY 0.4
#define COLUMN_NS 20000.0
#define VALUES_SHARE 0.4

struct elpa_call {
    struct collective collective;
    const struct elpa_entry *entry;
    bool is_tuned;
    void *given[MAX_ARGUMENTS];
    /* The elements of `given`, by name. Only a generalised solver has `b`, and `error` may be
     * NULL. */
    const struct elpa_object *self;
    void *a, *b, *values, *vectors;
    int32_t *error;
    int32_t vector_count;
};

static const struct elpa_call *elpa_of(const struct collective *collective)
{
    return (const struct elpa_call *)collective;
}

/* Reads an integer option of ELPA's object. Returns 0 if it is unset, or if this version lacks
 * it. */
static int32_t option_get(const struct elpa_call *elpa, const char *name)
{
    int32_t value = 0;
    int32_t error = ELPA_OK;
    ((void (*)(void *, const char *, int32_t *, int32_t *))elpa->entry->get_integer)(
        elpa->self->handle, name, &value, &error);
    return error == ELPA_OK ? value : 0;
}

/* Returns the name of an option that keeps this rank's call with ELPA, or NULL. With a GPU option
 * ELPA uses a GPU itself. With `bandwidth` the matrix is taken to be banded, with `check_pd` it
 * gets vectors only if it is not definite, and with `timings` the program will ask for the times of
 * ELPA's steps. ELPA's other options choose only its algorithm. */
static const char *unsupported_option_find(const struct elpa_call *elpa)
{
    static const char *const options[] = {"gpu",       "nvidia-gpu", "amd-gpu", "intel-gpu",
                                          "bandwidth", "check_pd",   "timings"};
    for (int i = 0; i < LENGTH(options); i++)
        if (option_get(elpa, options[i]))
            return options[i];
    return elpa->is_tuned ? "autotuning" : NULL;
}

static struct distributed matrix_locate(const struct elpa_call *elpa, void *data, int64_t cols)
{
    const struct grid *grid = &elpa->collective.grid;
    int64_t block = option_get(elpa, "nblk");
    return (struct distributed){data,
                                option_get(elpa, "local_nrows"),
                                {elpa->collective.call.m, block, block, 0, grid->rows},
                                {cols, block, block, 0, grid->cols}};
}

/* Options may differ between ranks, so an unsupported one is not returned as a reason. It goes into
 * the vote, as local_reason. */
static enum reason elpa_locate(struct collective *collective)
{
    const struct elpa_call *elpa = elpa_of(collective);
    const struct call *call = &collective->call;
    struct grid *grid = &collective->grid;
    int32_t rows = option_get(elpa, "num_process_rows");
    int32_t cols = option_get(elpa, "num_process_cols");
    if (rows < 1 || cols < 1 || option_get(elpa, "nblk") < 1) /* elpa_setup has not succeeded */
        return REASON_INVALID;
    struct communicators communicators = {option_get(elpa, "mpi_comm_parent"),
                                          option_get(elpa, "mpi_comm_rows"),
                                          option_get(elpa, "mpi_comm_cols")};
    if (rows * cols != option_get(elpa, "num_processes") ||
        !mpi_describe(grid, &elpa->entry->mpi, communicators, rows, cols))
        return REASON_LAYOUT;
    collective->inputs[OPERAND_A] = matrix_locate(elpa, elpa->a, call->m);
    collective->outputs[OPERAND_B] = layout_replicated(elpa->values, call->m, 1);
    if (call->job == 'V')
        collective->outputs[OPERAND_A] = matrix_locate(elpa, elpa->vectors, elpa->vector_count);
    if (call_shape(call, OPERAND_D).is_input)
        collective->inputs[OPERAND_D] = matrix_locate(elpa, elpa->b, call->m);
    if (call_shape(call, OPERAND_D).is_output)
        collective->outputs[OPERAND_D] = collective->inputs[OPERAND_D];
    const char *unsupported = unsupported_option_find(elpa);
    if (unsupported) {
        log_write(LOG_INFO, "a call stays with ELPA because of its %s", unsupported);
        collective->local_reason = REASON_ELPA;
    }
    return REASON_NONE;
}

static void elpa_finish(const struct collective *collective)
{
    if (elpa_of(collective)->error)
        *elpa_of(collective)->error = ELPA_OK;
}

/* Always passes MAX_ARGUMENTS. A routine that has fewer ignores the surplus. */
static void elpa_forward(const struct collective *collective, enum reason reason)
{
    (void)reason;
    void *const *given = elpa_of(collective)->given;
    ((void (*)(void *, void *, void *, void *, void *, void *, void *))elpa_of(collective)
         ->entry->target)(given[0], given[1], given[2], given[3], given[4], given[5], given[6]);
}

static int32_t elpa_ranks(const struct collective *collective)
{
    const struct elpa_call *elpa = elpa_of(collective);
    return elpa->entry->get_integer ? (int32_t)max64(option_get(elpa, "num_processes"), 1) : 1;
}

static void elpa_call_name(const struct collective *collective, char name[ROUTINE_NAME_BYTES])
{
    elpa_name(elpa_of(collective)->entry->routine, collective->call.type, name);
}

/* The arguments are self, a, [b], ev, [q], [is_already_decomposed] and error. Returns the plain
 * call, without its dimensions. */
static struct call arguments_parse(struct elpa_call *elpa, void *const *given)
{
    const struct elpa_row *row = &elpa_rows[elpa->entry->routine];
    void *const *next = given;
    elpa->self = *next++;
    elpa->a = *next++;
    elpa->b = row->is_generalised ? *next++ : NULL;
    elpa->values = *next++;
    elpa->vectors = row->has_vectors ? *next++ : NULL;
    enum op op = OP_HEEVD;
    if (row->is_generalised)
        op = *(const int32_t *)*next++ ? OP_HEGV_INVERTED : OP_HEGV_INVERTING;
    elpa->error = *next++;
    memcpy(elpa->given, given, (size_t)(next - given) * sizeof *given);
    /* ELPA needs both triangles of A, and only the upper one of B. */
    return (struct call){op, elpa->entry->type, .uplo = 'U', .job = 'N', .routine = row->plain};
}

static enum reason dimensions_read(struct elpa_call *elpa)
{
    struct call *call = &elpa->collective.call;
    if (!elpa->entry->get_integer)
        return REASON_ELPA;
    call->m = option_get(elpa, "na");
    call_complete_dimensions(call);
    if (call->m < 1)
        return REASON_INVALID;
    elpa->vector_count = elpa_rows[elpa->entry->routine].has_vectors ? option_get(elpa, "nev") : 0;
    call->job = elpa->vector_count > 0 ? 'V' : 'N';
    double share = VALUES_SHARE + (1 - VALUES_SHARE) * elpa->vector_count / (double)call->m;
    elpa->collective.speed = (struct library_speed){EFFICIENCY / share, COLUMN_NS};
    return collective_is_small(call) ? REASON_SMALL : REASON_NONE;
}

void blasmux_private_pool_elpa(const struct elpa_entry *entry, void *const *given, bool is_tuned)
{
    static const struct front_end front_end = {elpa_locate,  NULL,       elpa_finish,
                                               elpa_forward, elpa_ranks, elpa_call_name};
    struct elpa_call elpa = {{&front_end, .may_cross_nodes = true}, entry, is_tuned};
    elpa.collective.call = arguments_parse(&elpa, given);
    collective_run(&elpa.collective, dimensions_read(&elpa));
}
