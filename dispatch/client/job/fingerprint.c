/* Mixes one word at a time, with the finaliser of SplitMix64. That is faster than base/hash.h on
 * matrix elements, and spreads each of their bits over the whole hash. */
#include "client/job/fingerprint.h"

#include <string.h>

#include "base/sizes.h"

static uint64_t word_mix(uint64_t hash, uint64_t word)
{
    hash += word + UINT64_C(0x9e3779b97f4a7c15);
    hash = (hash ^ hash >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    hash = (hash ^ hash >> 27) * UINT64_C(0x94d049bb133111eb);
    return hash ^ hash >> 31;
}

static uint64_t bytes_mix(uint64_t hash, const void *data, int64_t bytes)
{
    for (int64_t at = 0; at < bytes; at += 8) {
        uint64_t word = 0;
        memcpy(&word, (const char *)data + at, (size_t)min64(bytes - at, 8));
        hash = word_mix(hash, word);
    }
    return hash;
}

struct sample fingerprint_sample(int number, int64_t rows, int64_t cols)
{
    uint64_t random = word_mix(0, (uint64_t)number);
    struct sample place = {(int64_t)(random & UINT32_MAX) % rows, (int64_t)(random >> 32) % cols};
    /* Sparse matrices often differ only on the diagonal. */
    if (number % 4 == 0)
        place.row = place.col = place.col % rows;
    return place;
}

uint64_t fingerprint_add(uint64_t fingerprint, const struct shape *shape, struct sample place,
                         const char *element)
{
    struct row_range rows =
        shape_clip(shape, (struct block){place.row, place.col, 1, 1}, place.col);
    if (rows.first == rows.end)
        return fingerprint;
    bool is_real = shape->real_diagonal && place.row == place.col;
    return bytes_mix(fingerprint, element, shape->element_bytes / (is_real ? 2 : 1));
}

uint64_t fingerprint_of(const struct call *call)
{
    const int64_t sizes[] = {call->routine, call->type, call->m, call->n, call->k, call->first};
    /* Adding 0.0 turns -0.0 into 0.0, so that both hash alike. */
    const double scalars[] = {call->alpha.re + 0.0, call->alpha.im + 0.0, call->beta.re + 0.0,
                              call->beta.im + 0.0,  call->low + 0.0,      call->high + 0.0};
    uint64_t hash = bytes_mix(bytes_mix(0, sizes, sizeof sizes), scalars, sizeof scalars);
    hash = bytes_mix(hash, call->flags, sizeof call->flags);
    for (enum operand operand = 0; operand < OPERAND_COUNT; operand++) {
        struct shape shape = call_shape(call, operand);
        const struct matrix *matrix = &call->matrix[operand];
        for (int i = 0; shape.is_input && i < FINGERPRINT_SAMPLES; i++) {
            struct sample place = fingerprint_sample(i, shape.rows, shape.cols);
            hash = fingerprint_add(hash, &shape, place,
                                   matrix->data +
                                       (place.row + place.col * matrix->ld) * shape.element_bytes);
        }
    }
    return hash;
}
