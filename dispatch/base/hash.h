/* FNV-1a, the hash for names and small records. It is not cryptographic. To hash several pieces,
 * pass each call's result to the next as `hash`. */
#pragma once

#include <stdint.h>
#include <string.h>

#define HASH_START UINT64_C(0xcbf29ce484222325)

static inline uint64_t hash_bytes(uint64_t hash, const void *data, size_t bytes)
{
    for (size_t i = 0; i < bytes; i++)
        hash = (hash ^ ((const unsigned char *)data)[i]) * UINT64_C(0x100000001b3);
    return hash;
}

/* A text that is NULL or empty leaves `hash` as it is. */
static inline uint64_t hash_text(uint64_t hash, const char *text)
{
    return text ? hash_bytes(hash, text, strlen(text)) : hash;
}

/* Folds a hash into 31 bits, for where only an int32_t that is not negative will do. */
static inline int32_t hash_fold(uint64_t hash)
{
    return (int32_t)((hash ^ hash >> 32) & INT32_MAX);
}
