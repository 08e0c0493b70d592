/* The front end for ScaLAPACK, PBLAS and COSMA. */
#include "base/sizes.h"
#include "client/collective/collective.h"
#include "client/scalapack/workspace.h"

enum { WIDE_PANEL = 1024 };

struct scalapack_call {
    struct collective collective;
    struct scalapack_arguments arguments;
    struct workspace_query query;
};

/* panel_width of the declined call that this thread is in, or 0. */
static _Thread_local int32_t agreed_panel_width;

static const struct scalapack_arguments *arguments_of(const struct collective *collective)
{
    return &((const struct scalapack_call *)collective)->arguments;
}

static enum reason scalapack_locate(struct collective *collective)
{
    return arguments_locate(arguments_of(collective), collective);
}

static bool scalapack_accepts(struct collective *collective)
{
    struct scalapack_call *own = (struct scalapack_call *)collective;
    return workspace_query(&own->arguments, collective, &own->query);
}

static void scalapack_finish(const struct collective *collective)
{
    const struct scalapack_call *own = (const struct scalapack_call *)collective;
    workspace_write_optimal(&own->arguments, &own->query);
    arguments_write_results(&own->arguments, collective);
}

/* A product that is declined because its grid spans nodes gets wide panels, so that each rank's
 * local BLAS calls are large enough to offload. Any other call gets 0. PBLAS counts a panel's bytes
 * in an int, which caps the width. Ranks that disagreed on the width would hang, so it depends only
 * on the global arguments and on the vote's reason. */
static int32_t panel_width(const struct call *call, enum reason reason)
{
    int64_t longest = max64(max64(call->m, call->n), call->k);
    if (reason != REASON_NODES || call_is_whole(call))
        return 0;
    return (int32_t)min64(WIDE_PANEL, INT32_MAX / (longest * type_bytes(call->type)));
}

static void scalapack_forward(const struct collective *collective, enum reason reason)
{
    int32_t outer = agreed_panel_width;
    agreed_panel_width = panel_width(&collective->call, reason);
    arguments_forward(arguments_of(collective), arguments_of(collective)->given);
    agreed_panel_width = outer;
}

static int32_t scalapack_ranks(const struct collective *collective)
{
    struct grid grid;
    return arguments_find_grid(arguments_of(collective), &grid) ? grid_ranks(&grid) : 1;
}

static void scalapack_name(const struct collective *collective, char name[ROUTINE_NAME_BYTES])
{
    const struct pooled_entry *entry = arguments_of(collective)->entry;
    pooled_name(entry->routine, entry->type, name);
}

void blasmux_private_pool(const struct pooled_entry *entry, void *const *given)
{
    static const struct front_end front_end = {scalapack_locate, scalapack_accepts,
                                               scalapack_finish, scalapack_forward,
                                               scalapack_ranks,  scalapack_name};
    const struct pooled_row *row = &pooled_rows[entry->routine];
    /* Not zeroed as a whole, since most calls are small and never reach `locate`. */
    struct scalapack_call own;
    struct collective *collective = &own.collective;
    collective->front_end = &front_end;
    collective->speed = row->speed;
    collective->may_cross_nodes = row->may_cross_nodes;
    collective->is_wrapper = row->prefix != NULL;
    collective->local_reason = REASON_NONE;
    collective_run(collective, arguments_parse(&own.arguments, &collective->call, entry, given));
}

int32_t blasmux_private_panel_width(void)
{
    return agreed_panel_width;
}
