/* Measures or launches the kernels of one driver. */
#include "server/device/sequence.h"

#include "base/log.h"
#include "base/sizes.h"

#include <errno.h>
#include <stdlib.h>

struct host_block {
    struct host_block *next;
    max_align_t data[];
};

void sequence_run(struct sequence *sequence, struct call kernel)
{
    if (sequence->error || !kernel.m || !kernel.n)
        return;
    struct workspace unused = {0};
    if (sequence->workspace.base)
        unused = (struct workspace){sequence->workspace.base + sequence->used_bytes,
                                    sequence->workspace.bytes - sequence->used_bytes};
    sequence->has_queued = sequence->workspace.base != NULL;
    sequence->error = device->solve(sequence->stream, &kernel, &unused);
    sequence->peak_bytes = max64(sequence->peak_bytes, sequence->used_bytes + unused.bytes);
    if (sequence_is_live(sequence) && sequence->last_writer && kernel.op == sequence->last_writer)
        sequence->outputs_release(sequence->stream);
}

struct matrix sequence_matrix(struct sequence *sequence, enum type type, int64_t rows, int64_t cols)
{
    /* cuSOLVER's workspace queries want addresses, but never dereference them. */
    static _Alignas(256) char nowhere[256];
    int64_t ld = round_up(rows, 8);
    int64_t offset = sequence->used_bytes;
    sequence->used_bytes += round_up(ld * cols * type_bytes(type), 256);
    sequence->peak_bytes = max64(sequence->peak_bytes, sequence->used_bytes);
    if (sequence_is_live(sequence) && sequence->used_bytes > sequence->workspace.bytes)
        sequence->error = -ENOMEM;
    return (struct matrix){sequence_is_live(sequence) ? sequence->workspace.base + offset : nowhere,
                           ld};
}

void *sequence_allocate(struct sequence *sequence, int64_t count, size_t element_bytes)
{
    if (!sequence_is_live(sequence))
        return NULL;
    struct host_block *block = calloc(1, sizeof *block + (size_t)count * element_bytes);
    if (!block) {
        sequence->error = -ENOMEM;
        return NULL;
    }
    block->next = sequence->host_blocks;
    sequence->host_blocks = block;
    return block->data;
}

struct scalar *sequence_scratch(struct sequence *sequence)
{
    if (sequence_is_live(sequence) && !sequence->scratch) {
        sequence->scratch = malloc(SCRATCH_SCALARS * sizeof *sequence->scratch);
        sequence->error = sequence->scratch ? 0 : -ENOMEM;
    }
    return sequence_is_live(sequence) ? sequence->scratch : NULL;
}

void sequence_require(struct sequence *sequence, const char *what, double error, double bound)
{
    if (!sequence_is_live(sequence))
        return;
    bool passes = error <= bound;
    log_write(passes ? LOG_DEBUG : LOG_INFO,
              "a result %s its check of %s: %.2g against a bound of %.2g",
              passes ? "passes" : "fails", what, error, bound);
    sequence->error = passes ? 0 : -ERANGE;
}

bool sequence_retries(struct sequence *sequence)
{
    if (!sequence->workspace.base)
        return !sequence->error;
    if (sequence->error != -EDOM && sequence->error != -ERANGE && sequence->error != -EOVERFLOW)
        return false;
    sequence->error = 0;
    return true;
}

void sequence_end(struct sequence *sequence)
{
    free(sequence->scratch);
    for (struct host_block *block; (block = sequence->host_blocks); free(block))
        sequence->host_blocks = block->next;
}
