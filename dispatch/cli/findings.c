/* Prints a finding at once, or keeps it for the JSON. */
#include "cli/findings.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/commands.h"

enum { DETAIL_COLUMN = 22, DETAIL_WIDTH = 100 };

/* Wraps the detail at DETAIL_WIDTH, unless it has a path: that stays on one line, so that it can be
 * searched for and copied. */
static void detail_print(const char *detail)
{
    while (!strchr(detail, '/') && strlen(detail) > DETAIL_WIDTH) {
        const char *gap = memrchr(detail, ' ', DETAIL_WIDTH);
        if (!gap)
            break;
        printf("%.*s\n%*s", (int)(gap - detail), detail, DETAIL_COLUMN, "");
        detail = gap + 1;
    }
    puts(detail);
}

void finding_add(struct findings *findings, const char *check, enum verdict verdict,
                 const char *remedy, const char *format, ...)
{
    static const char *const verdicts[] = {"ok", "note", "problem"};
    char *detail = NULL;
    va_list arguments;
    va_start(arguments, format);
    allocated(vasprintf(&detail, format, arguments) < 0 ? NULL : detail);
    va_end(arguments);
    findings->problems += verdict == VERDICT_PROBLEM;
    if (findings->json) {
        table_text(&findings->table, "check", NULL, check);
        table_text(&findings->table, "verdict", NULL, verdicts[verdict]);
        table_text(&findings->table, "detail", NULL, detail);
        table_text(&findings->table, "remedy", NULL, remedy);
        table_end_row(&findings->table);
    } else {
        printf("%-8s %-12s ", verdicts[verdict], check);
        detail_print(detail);
        if (*remedy)
            printf("%*sWhat to do: %s.\n", DETAIL_COLUMN, "", remedy);
        fflush(stdout);
    }
    free(detail);
}
