/* Walks JSON text. After the first error every function returns at once, and `failed` is set. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct json_reader {
    const char *at; /* the text ends in a zero byte */
    bool failed;
};

enum { JSON_WORD_BYTES = 32 };

/* For loops over a container. *count starts at 0. Read or skip one value in each turn. */
bool json_next_member(struct json_reader *reader, int *count, char key[JSON_WORD_BYTES]);
bool json_next_element(struct json_reader *reader, int *count);

/* For plain words: escapes are kept as they stand, and a long string is cut. */
void json_read_word(struct json_reader *reader, char word[JSON_WORD_BYTES]);
double json_read_number(struct json_reader *reader);
bool json_read_truth(struct json_reader *reader);
void json_skip(struct json_reader *reader);
