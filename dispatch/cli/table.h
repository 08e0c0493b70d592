/* Rows of named values, printed for people or as a JSON array. Every row has the same cells. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum unit { UNIT_COUNT, UNIT_BYTES, UNIT_NS, UNIT_BYTES_PER_S, UNIT_FLOPS_PER_S };

struct cell {
    const char *key, *heading; /* the JSON's key, and the column's heading or NULL for JSON only */
    char *text;
    bool is_number;
    double number;
};

struct table {
    struct cell *cells;
    int count, columns;
};

void table_text(struct table *table, const char *key, const char *heading, const char *text);
void table_number(struct table *table, const char *key, const char *heading, enum unit unit,
                  double number);
void table_end_row(struct table *table);

/* Each prints to standard output and empties the table. The second prints `"key": [...]`. */
void table_print(struct table *table);
void table_print_json(struct table *table, const char *key);
