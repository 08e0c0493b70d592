/* Quantities and words, to and from text. */
#include "base/parse.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "base/sizes.h"

#define BLANKS " \t\r\n\f\v"

struct quantity_unit {
    const char *spellings; /* for parse_choice; an empty one stands for a bare number */
    const char *shown;
    int64_t factor; /* in bytes or nanoseconds */
};

static const struct quantity_unit plain_units[] = {{"", "", 1}};
static const struct quantity_unit byte_units[] = {{"|b", "B", 1},
                                                  {"k|kb|ki|kib", "KiB", KIB},
                                                  {"m|mb|mi|mib", "MiB", MIB},
                                                  {"g|gb|gi|gib", "GiB", GIB},
                                                  {"t|tb|ti|tib", "TiB", 1024 * GIB}};
static const struct quantity_unit time_units[] = {{"ns", "ns", 1},
                                                  {"us|\xc2\xb5s|\xce\xbcs", "us", MICROSECOND},
                                                  {"ms", "ms", MILLISECOND},
                                                  {"|s|sec", "s", SECOND},
                                                  {"m|min", "min", 60 * SECOND},
                                                  {"h", "h", 3600 * SECOND}};

char *text_trim(char *text)
{
    text += strspn(text, BLANKS);
    size_t length = strlen(text);
    while (length && strchr(BLANKS, text[length - 1]))
        text[--length] = '\0';
    return text;
}

char *text_lower(char *text)
{
    for (char *letter = text; *letter; letter++)
        if (*letter >= 'A' && *letter <= 'Z')
            *letter = (char)(*letter - 'A' + 'a');
    return text;
}

int parse_choice(const char *text, const char *choices)
{
    for (int position = 0;; position++) {
        size_t length = strcspn(choices, "|");
        if (strlen(text) == length && strncmp(text, choices, length) == 0)
            return position;
        if (!choices[length])
            return -1;
        choices += length + 1;
    }
}

int parse_switch(const char *text)
{
    if (parse_choice(text, "on|1|y|yes|true|enable|enabled") >= 0)
        return 1;
    return parse_choice(text, "off|0|n|no|false|disable|disabled|none") >= 0 ? 0 : -1;
}

static bool parse_quantity(const char *text, const struct quantity_unit *units, int count,
                           int64_t *value)
{
    int64_t whole = 0;
    int64_t millionths = 0;
    int digits = 0;
    for (; *text >= '0' && *text <= '9'; text++, digits++) {
        whole = whole * 10 + (*text - '0');
        if (whole > FOREVER)
            return false;
    }
    bool has_point = *text == '.';
    if (has_point) {
        text++;
        for (int64_t place = 100000; *text >= '0' && *text <= '9'; text++, digits++, place /= 10)
            millionths += (*text - '0') * place;
    }
    text += strspn(text, BLANKS);
    for (int i = 0; i < count && digits; i++) {
        /* A point is refused with the smallest unit, which has no fractions: whoever writes 2.000
         * means two thousand. */
        if (parse_choice(text, units[i].spellings) >= 0 && whole < FOREVER / units[i].factor &&
            !(has_point && units[i].factor == 1)) {
            *value = whole * units[i].factor + millionths * units[i].factor / 1000000;
            return true;
        }
    }
    return false;
}

bool parse_count(const char *text, int64_t *value)
{
    return parse_quantity(text, plain_units, LENGTH(plain_units), value);
}

bool parse_bytes(const char *text, int64_t *value)
{
    return parse_quantity(text, byte_units, LENGTH(byte_units), value);
}

bool parse_size(const char *text, int64_t *value)
{
    return parse_bytes(text, value);
}

bool parse_duration(const char *text, int64_t *value)
{
    if (strcmp(text, "never") != 0)
        return parse_quantity(text, time_units, LENGTH(time_units), value);
    *value = FOREVER;
    return true;
}

int text_distance(const char *one, const char *other)
{
    int64_t row[64];
    int length = (int)strnlen(other, LENGTH(row) - 1);
    for (int j = 0; j <= length; j++)
        row[j] = j;
    for (int i = 0; one[i] && i < LENGTH(row) - 1; i++) {
        int64_t diagonal = row[0]++;
        for (int j = 1; j <= length; j++) {
            int64_t replaced = diagonal + (one[i] != other[j - 1]);
            diagonal = row[j];
            row[j] = min64(replaced, min64(row[j], row[j - 1]) + 1);
        }
    }
    return (int)row[length];
}

static const char *format_quantity(int64_t value, const struct quantity_unit *units, int count,
                                   char *text)
{
    while (count > 1 && value < units[count - 1].factor)
        count--;
    const struct quantity_unit *unit = &units[count - 1];
    int64_t tenths = value % unit->factor * 10 / unit->factor;
    if (tenths)
        snprintf(text, QUANTITY_TEXT_BYTES, "%" PRId64 ".%c %.3s", value / unit->factor,
                 (char)('0' + tenths), unit->shown);
    else
        snprintf(text, QUANTITY_TEXT_BYTES, "%" PRId64 " %.3s", value / unit->factor, unit->shown);
    return text;
}

const char *format_bytes(int64_t bytes, char text[QUANTITY_TEXT_BYTES])
{
    return format_quantity(bytes, byte_units, LENGTH(byte_units), text);
}

const char *format_duration(int64_t ns, char text[QUANTITY_TEXT_BYTES])
{
    return format_quantity(ns, time_units, LENGTH(time_units), text);
}

const char *format_elapsed(double ns, char text[QUANTITY_TEXT_BYTES])
{
    const struct quantity_unit *unit = time_units;
    while (unit->factor < SECOND && ns >= 999.5 * (double)unit->factor)
        unit++;
    double amount = lesser(ns, 0x1p62) / (double)unit->factor;
    int scale = unit == time_units || amount >= 99.95 ? 1 : amount >= 9.995 ? 10 : 100;
    int64_t digits = (int64_t)(amount * scale + 0.5);
    if (digits % scale)
        snprintf(text, QUANTITY_TEXT_BYTES, "%" PRId64 ".%0*d %.2s", digits / scale,
                 scale == 10 ? 1 : 2, (int)(digits % scale), unit->shown);
    else
        snprintf(text, QUANTITY_TEXT_BYTES, "%" PRId64 " %.2s", digits / scale, unit->shown);
    return text;
}
