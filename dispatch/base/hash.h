/* FNV-1a, the hash for names and small records. It is not cryptographic. To hash several pieces,
 * pass each call's result to the next as `hash`. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define HASH_START UINT64_C(0xcbf29ce484222325)

uint64_t hash_bytes(uint64_t hash, const void *data, size_t bytes);

/* A text that is NULL or empty leaves `hash` as it is. */
uint64_t hash_text(uint64_t hash, const char *text);

/* Folds a hash into 31 bits, for where only an int32_t that is not negative will do. */
int32_t hash_fold(uint64_t hash);
