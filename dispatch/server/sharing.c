/* The list of solves that other calls may share. Each is reference-counted by `users`. */
#include "server/sharing.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "protocol/cost.h"
#include "server/device/copy_compare.h"

/* The rate at which a solver's thread downloads two copies of an input and compares them. */
#define COMPARED_BYTES_PER_NS 5.0

/* Unequal calls can have the same fingerprint. After this many failed comparisons a call solves for
 * itself. */
enum { MAX_MISMATCHES = 3 };

static struct shared_solve {
    struct shared_solve *next; /* newer */
    uint64_t number, fingerprint;
    /* The first call, and the same with its inputs pointing at the saved copy. */
    struct call call, saved;
    const char *grant;
    int64_t workspace_bytes;
    int stream;
    int64_t ended_ns; /* FOREVER while the solve runs */
    enum reason reason;
    int users;
    struct device_block inherited_grant; /* the first call's grant, once that call has ended */
} * solves;

static int64_t comparison_ns(const struct call *call)
{
    return (int64_t)(call_bytes(call, false) / COMPARED_BYTES_PER_NS);
}

static int64_t solve_ns(const struct call *call)
{
    return (int64_t)cost_kernel_ns(&server.status_page->rates, call);
}

int64_t sharing_saved_inputs_bytes(const struct client *client)
{
    const struct call *call = &client->solve;
    bool pays = (client->request.flags & REQUEST_SOLVE) && server.client_count > 1 &&
                comparison_ns(call) < solve_ns(call);
    return pays ? inputs_copy_describe(call, NULL, &(struct call){0}) : 0;
}

static bool bits_are_equal(const void *one, const void *other, size_t bytes)
{
    return memcmp(one, other, bytes) == 0;
}

/* The operands must also have the same offsets in their grants, so that one client's overlapping
 * operands cannot spoil another's result. */
static bool arguments_are_equal(const struct shared_solve *solve, const struct call *call,
                                const char *grant)
{
    const struct call *own = &solve->call;
    const double scalars[2][4] = {{own->low, own->high, own->alpha.re, own->alpha.im},
                                  {call->low, call->high, call->alpha.re, call->alpha.im}};
    bool equal = own->op == call->op && own->type == call->type && own->m == call->m &&
                 own->n == call->n && own->k == call->k && own->first == call->first &&
                 bits_are_equal(own->flags, call->flags, sizeof own->flags) &&
                 bits_are_equal(scalars[0], scalars[1], sizeof scalars[0]);
    for (enum operand operand = 0; equal && operand < OPERAND_COUNT; operand++)
        equal = !call_shape(call, operand).rows ||
                (own->matrix[operand].ld == call->matrix[operand].ld &&
                 own->matrix[operand].data - solve->grant == call->matrix[operand].data - grant);
    return equal;
}

/* False if the solve has failed by an accident of the device, which an equal call need not meet. */
static bool solve_is_conclusive(const struct shared_solve *solve)
{
    return !solve->reason || reason_rows[solve->reason].is_inherent;
}

/* The oldest solve that may equal the call, and that the client has not yet been compared with, or
 * NULL. */
static struct shared_solve *candidate_find(const struct client *client, const struct call *call)
{
    struct shared_solve *solve = client->sharing.mismatches < MAX_MISMATCHES ? solves : NULL;
    while (solve &&
           !(solve->fingerprint == client->request.fingerprint &&
             solve->number > client->sharing.last_mismatch && client->called_ns < solve->ended_ns &&
             solve->workspace_bytes == client->workspace_bytes && solve_is_conclusive(solve) &&
             arguments_are_equal(solve, call, client->grant.base)))
        solve = solve->next;
    return solve;
}

static void solve_leave(struct solve_sharing *sharing)
{
    struct shared_solve *solve = sharing->solve;
    sharing->solve = NULL;
    sharing->role = SHARING_NONE;
    if (!solve || --solve->users)
        return;
    struct shared_solve **link = &solves;
    while (*link != solve)
        link = &(*link)->next;
    *link = solve->next;
    memory_release(&solve->inherited_grant);
    free(solve);
}

/* Makes `task` the client's own solve, which first saves the inputs if the grant has memory for
 * them. */
static void own_solve_describe(const struct client *client, struct solver_task *task)
{
    int64_t saved_bytes = client->sharing.saved_inputs_bytes;
    char *saved = task->workspace.base + round_up(task->workspace.bytes, 256);
    bool saves =
        saved_bytes && inputs_copy_describe(&task->call, saved, &task->other) <= saved_bytes;
    task->kind = saves ? TASK_SAVE_AND_SOLVE : TASK_SOLVE;
}

bool sharing_next_task(struct client *client, const struct call *call, struct solver_task *task,
                       int64_t *cost_ns)
{
    struct solve_sharing *sharing = &client->sharing;
    if (sharing->solve && !solve_is_conclusive(sharing->solve))
        solve_leave(sharing);
    *task = (struct solver_task){.call = *call, .workspace = client_workspace(client)};
    if (sharing->solve) { /* a comparison has found the inputs equal */
        task->kind = TASK_COPY_OUTPUTS;
        task->other = sharing->solve->call;
        *cost_ns = 0;
        return sharing->solve->ended_ns != FOREVER;
    }
    const struct shared_solve *candidate = candidate_find(client, call);
    if (candidate) {
        task->kind = TASK_COMPARE;
        task->other = candidate->saved;
        *cost_ns = comparison_ns(call);
        return candidate->ended_ns != FOREVER || solver_inputs_are_saved(candidate->stream);
    }
    own_solve_describe(client, task);
    *cost_ns = solve_ns(call);
    return true;
}

static struct shared_solve *solve_add(const struct client *client, const struct solver_task *task,
                                      int stream)
{
    static uint64_t count;
    struct shared_solve **link = &solves;
    while (*link)
        link = &(*link)->next;
    if ((*link = malloc(sizeof **link)))
        **link = (struct shared_solve){.number = ++count,
                                       .fingerprint = client->request.fingerprint,
                                       .call = task->call,
                                       .saved = task->other,
                                       .grant = client->grant.base,
                                       .workspace_bytes = client->workspace_bytes,
                                       .stream = stream,
                                       .ended_ns = FOREVER};
    return *link;
}

void sharing_task_begins(struct client *client, const struct solver_task *task, int stream)
{
    struct solve_sharing *sharing = &client->sharing;
    if (task->kind != TASK_SAVE_AND_SOLVE && task->kind != TASK_COMPARE)
        return;
    sharing->solve = task->kind == TASK_SAVE_AND_SOLVE ? solve_add(client, task, stream)
                                                       : candidate_find(client, &task->call);
    if (sharing->solve) {
        sharing->solve->users++;
        sharing->role = task->kind == TASK_SAVE_AND_SOLVE ? SHARING_SOLVES : SHARING_COMPARES;
    }
}

void sharing_task_ends(struct client *client, struct solver_result *result)
{
    struct solve_sharing *sharing = &client->sharing;
    struct shared_solve *solve = sharing->solve;
    if (sharing->role == SHARING_SOLVES) {
        solve->ended_ns = result->end_ns;
        solve->call.count = result->count;
        solve->reason =
            solver_inputs_are_saved(solve->stream) ? result->reason : REASON_SOLVER_ERROR;
    } else if (sharing->role == SHARING_FOLLOWS) {
        result->reason = result->reason ? result->reason : solve->reason;
        server.shared_solves++;
        solve_leave(sharing);
    } else if (sharing->role == SHARING_COMPARES && result->is_equal) {
        sharing->role = SHARING_FOLLOWS;
        client->remaining_ns -= solve_ns(&solve->call);
    } else if (sharing->role == SHARING_COMPARES) {
        sharing->last_mismatch = solve->number;
        sharing->mismatches++;
        solve_leave(sharing);
    }
}

void sharing_end(struct client *client)
{
    struct solve_sharing *sharing = &client->sharing;
    if (sharing->role == SHARING_SOLVES) {
        sharing->solve->inherited_grant = client->grant;
        client->grant = (struct device_block){0};
    }
    solve_leave(sharing);
    *sharing = (struct solve_sharing){0};
}
