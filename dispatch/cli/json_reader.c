/* Enough of JSON to read reports, whatever members a later version adds to them. */
#include "cli/json_reader.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool token_take(struct json_reader *reader, const char *token)
{
    reader->at += strspn(reader->at, " \t\r\n");
    if (reader->failed || strncmp(reader->at, token, strlen(token)) != 0)
        return false;
    reader->at += strlen(token);
    return true;
}

static void token_expect(struct json_reader *reader, const char *token)
{
    reader->failed |= !token_take(reader, token);
}

static bool container_next(struct json_reader *reader, int *count, const char *opening,
                           const char *closing)
{
    if (*count == 0)
        token_expect(reader, opening);
    if (token_take(reader, closing))
        return false;
    if ((*count)++ > 0)
        token_expect(reader, ",");
    return !reader->failed;
}

bool json_next_member(struct json_reader *reader, int *count, char key[JSON_WORD_BYTES])
{
    if (!container_next(reader, count, "{", "}"))
        return false;
    json_read_word(reader, key);
    token_expect(reader, ":");
    return !reader->failed;
}

bool json_next_element(struct json_reader *reader, int *count)
{
    return container_next(reader, count, "[", "]");
}

void json_read_word(struct json_reader *reader, char word[JSON_WORD_BYTES])
{
    token_expect(reader, "\"");
    const char *start = reader->at;
    while (!reader->failed && *reader->at && *reader->at != '"')
        reader->at += reader->at[0] == '\\' && reader->at[1] ? 2 : 1;
    snprintf(word, JSON_WORD_BYTES, "%.*s", (int)(reader->at - start), start);
    token_expect(reader, "\"");
}

double json_read_number(struct json_reader *reader)
{
    char *end = NULL;
    double number = strtod(reader->at, &end);
    reader->failed |= end == reader->at || !isfinite(number);
    reader->at = end;
    return reader->failed ? 0 : number;
}

bool json_read_truth(struct json_reader *reader)
{
    if (token_take(reader, "true"))
        return true;
    token_expect(reader, "false");
    return false;
}

/* Counts brackets, so that deep nesting needs no stack. */
void json_skip(struct json_reader *reader)
{
    long depth = 0;
    do {
        char word[JSON_WORD_BYTES];
        if (token_take(reader, "{") || token_take(reader, "["))
            depth++;
        else if (depth && (token_take(reader, "}") || token_take(reader, "]")))
            depth--;
        else if (*reader->at == '"')
            json_read_word(reader, word);
        else if (!(depth && (token_take(reader, ",") || token_take(reader, ":"))) &&
                 !token_take(reader, "null") && !token_take(reader, "true") &&
                 !token_take(reader, "false"))
            json_read_number(reader);
    } while (depth && !reader->failed);
}
