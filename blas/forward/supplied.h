/* blasmux's own versions of forwarded functions, for a CPU library that lacks them. The linker
 * gathers the tables in the section blasmux_supplied, so each of our libraries has only the tables
 * of the files that are linked into it. */
#pragma once

#include <string.h>

#include "cpu/abi.h"

struct supplied {
    const char *name; /* NULL ends a table */
    cpu_function function;
};

/* Registers a table for supplied_find. */
#define SUPPLIED(table)                         \
    __attribute__((section("blasmux_supplied"), \
                   used)) static const struct supplied *const table##_listed = table;

extern const struct supplied *const supplied_tables[] __asm__("__start_blasmux_supplied")
    __attribute__((weak, visibility("hidden")));
extern const struct supplied *const supplied_tables_end[] __asm__("__stop_blasmux_supplied")
    __attribute__((weak, visibility("hidden")));

/* Our version of the function, or NULL. */
static inline cpu_function supplied_find(const char *name)
{
    for (const struct supplied *const *table = supplied_tables; table < supplied_tables_end;
         table++)
        for (const struct supplied *row = *table; row->name; row++)
            if (strcmp(name, row->name) == 0)
                return row->function;
    return NULL;
}
