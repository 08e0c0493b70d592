/* Parses BLASMUX_MIN_SIZE. The more specific of two entries wins, in whichever order they come:
 * pdgemm, pgemm, dgemm, gemm, and then the entry without a name. The first two apply only to pooled
 * calls. */
#include "settings/min_size.h"

#include <string.h>

#include "base/parse.h"
#include "routines/elpa_names.h"
#include "settings/auto.h"

#define DIGITS "0123456789"

enum { LARGEST_MIN_SIZE = 1000000 };

/* A comma before three digits surely marks thousands in gemm=2,500, since nobody means a size of
 * one digit, and in trsm=10,000, since no size has a leading zero. But zgemm=64,256 could be meant
 * either way. */
enum thousands list_find_thousands(const char *list)
{
    enum thousands found = THOUSANDS_NONE;
    for (const char *comma = list; (comma = strchr(comma, ',')); comma++) {
        int digits = 0;
        while (comma - digits > list && strchr(DIGITS, comma[-digits - 1]))
            digits++;
        if (!digits || strspn(comma + 1, DIGITS) != 3)
            continue;
        if (digits == 1 || comma[1] == '0')
            return THOUSANDS_SURELY;
        found = digits <= 3 ? THOUSANDS_PERHAPS : found;
    }
    return found;
}

struct size_entry {
    enum routine routine; /* ROUTINE_COUNT for all */
    unsigned types;       /* a mask; 0 if the name is unknown */
    bool is_pooled;
    int64_t size;
};

/* routine_find for a name of ScaLAPACK's or COSMA's, which it may change. ScaLAPACK's name is the
 * plain one after a p. syngst and hengst count as sygst and hegst, and cosma_pdgemm as pdgemm. */
static unsigned scalapack_name_find(char *name, enum routine *routine)
{
    if (strncmp(name, "cosma_p", strlen("cosma_p")) == 0 && strstr(name, "gemm"))
        name += strlen("cosma_");
    if (*name != 'p')
        return 0;
    char *extra = strstr(name, "ngst");
    if (extra)
        memmove(extra, extra + 1, strlen(extra));
    return routine_find(name + 1, routine);
}

static void name_read(char *name, struct size_entry *entry)
{
    entry->types = routine_find(name, &entry->routine);
    entry->is_pooled = !entry->types;
    if (!entry->types)
        entry->types = scalapack_name_find(name, &entry->routine);
    if (!entry->types)
        entry->types = elpa_name_find(name, &entry->routine);
}

struct size_table {
    int64_t sizes[ROUTINE_COUNT][TYPE_COUNT];
    int8_t specificity[ROUTINE_COUNT][TYPE_COUNT];
};

static void entry_apply(struct size_entry entry, struct size_table *table)
{
    bool is_for_all = entry.routine == ROUTINE_COUNT;
    int specificity =
        is_for_all ? 0 : 1 + (__builtin_popcount(entry.types) == 1) + 2 * entry.is_pooled;
    for (enum routine routine = 0; routine < ROUTINE_COUNT; routine++) {
        for (enum type type = 0; type < TYPE_COUNT; type++) {
            if ((is_for_all || entry.routine == routine) && (entry.types >> type & 1) &&
                specificity >= table->specificity[routine][type]) {
                table->sizes[routine][type] = entry.size;
                table->specificity[routine][type] = (int8_t)specificity;
            }
        }
    }
}

bool min_sizes_parse(char *text, int64_t sizes[ROUTINE_COUNT][TYPE_COUNT],
                     int64_t pooled_sizes[ROUTINE_COUNT][TYPE_COUNT])
{
    struct size_table plain = {0};
    memset(plain.sizes, 0xff, sizeof plain.sizes); /* AUTO */
    struct size_table pooled = plain;
    int unnamed = 0;
    if (list_find_thousands(text) == THOUSANDS_SURELY)
        return false;
    for (char *item; (item = strsep(&text, ","));) {
        char *value = strchr(item, '=');
        struct size_entry entry = {ROUTINE_COUNT, (1U << TYPE_COUNT) - 1, .size = AUTO};
        if (value) {
            *value++ = '\0';
            name_read(text_trim(item), &entry);
        }
        unnamed += !value;
        value = text_trim(value ? value : item);
        if (!entry.types || unnamed > 1 ||
            (strcmp(value, "auto") != 0 &&
             !(parse_size(value, &entry.size) && entry.size <= LARGEST_MIN_SIZE)))
            return false;
        entry_apply(entry, &pooled);
        if (!entry.is_pooled)
            entry_apply(entry, &plain);
    }
    memcpy(sizes, plain.sizes, sizeof plain.sizes);
    memcpy(pooled_sizes, pooled.sizes, sizeof pooled.sizes);
    return true;
}
