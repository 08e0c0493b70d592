/* Queries on a struct collective, for the vote and the leader. */
#include "client/collective/description.h"

#include <string.h>

#include "base/hash.h"
#include "base/sizes.h"

const struct distributed *collective_array(const struct collective *collective,
                                           enum operand operand)
{
    const struct distributed *input = &collective->inputs[operand];
    const struct distributed *output = &collective->outputs[operand];
    return output->rows.processes ? output : input->rows.processes ? input : NULL;
}

bool collective_is_valid_here(const struct collective *collective)
{
    for (enum operand operand = 0; operand < OPERAND_COUNT; operand++) {
        const struct distributed *both[] = {&collective->inputs[operand],
                                            &collective->outputs[operand]};
        for (int i = 0; i < LENGTH(both); i++)
            if (both[i]->rows.processes && !layout_ld_is_valid(both[i], collective->grid.own))
                return false;
    }
    return true;
}

bool collective_shares_input(const struct collective *collective)
{
    return !call_is_whole(&collective->call) && call_shares_input(&collective->call) &&
           memcmp(&collective->inputs[OPERAND_A], &collective->inputs[OPERAND_B],
                  sizeof(struct distributed)) == 0;
}

int32_t collective_hash(const struct collective *collective)
{
    const struct call *call = &collective->call;
    const int64_t dimensions[] = {call->routine, call->op, call->type, call->m,
                                  call->n,       call->k,  call->first};
    const struct scalar scalars[] = {call->alpha, call->beta, {call->low, call->high}};
    uint64_t hash =
        hash_bytes(hash_bytes(HASH_START, dimensions, sizeof dimensions), scalars, sizeof scalars);
    hash = hash_bytes(hash, call->flags, sizeof call->flags);
    hash = hash_bytes(hash, &collective->speed, sizeof collective->speed);
    for (enum operand operand = 0; operand < OPERAND_COUNT; operand++) {
        const struct distributed *array = collective_array(collective, operand);
        if (array)
            hash =
                hash_bytes(hash, (struct axis[]){array->rows, array->cols}, 2 * sizeof array->rows);
    }
    return hash_fold(hash);
}
