/* Reads and writes quantities with units. Nothing here depends on the locale. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { QUANTITY_TEXT_BYTES = 32 };

/* Drops surrounding white space, in place. */
char *text_trim(char *text);

/* Lowers ASCII letters, in place. */
char *text_lower(char *text);

/* The position of a word in a list such as "auto|cpu|gpu", or -1. */
int parse_choice(const char *text, const char *choices);

/* 1 for a lower-case word that means on, 0 for one that means off, and otherwise -1. */
int parse_switch(const char *text);

/* These take trimmed, lower-case text, and leave *value alone when they fail. */
bool parse_count(const char *text, int64_t *value);
bool parse_bytes(const char *text, int64_t *value);    /* 4096, 512m, 1.5gib */
bool parse_size(const char *text, int64_t *value);     /* a call's size or dimension: 2000, 2k */
bool parse_duration(const char *text, int64_t *value); /* 50ms, 2min, never; bare: seconds */

/* The Levenshtein distance between two words. Only the first 63 letters of each count. */
int text_distance(const char *one, const char *other);

/* For people: "1.5 GiB", "12.3 ms". Both return `text`. */
const char *format_bytes(int64_t bytes, char text[QUANTITY_TEXT_BYTES]);
const char *format_duration(int64_t ns, char text[QUANTITY_TEXT_BYTES]);

/* A measured time, for comparing: three digits or whole seconds, as in "1.09 s" and "5400 s". */
const char *format_elapsed(double ns, char text[QUANTITY_TEXT_BYTES]);
