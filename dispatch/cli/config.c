/* blasmux config: the settings in force, and the reference page. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/parse.h"
#include "cli/commands.h"
#include "cli/table.h"
#include "settings/settings.h"

static void reference_print(void)
{
    puts("# Settings\n\n"
         "Settings are environment variables, read at a process's first call. `blasmux config` "
         "shows\n"
         "those in force, and `blasmux config --reference` prints this page.\n\n"
         "Values ignore letter case and surrounding spaces, and mean the same in every locale. "
         "Paths keep\n"
         "their case. An empty value means unset. A bad value or an unknown name gets one warning, "
         "and\nthe default is used.\n\n"
         "| Kind | Is written |\n|---|---|\n"
         "| on | `on`, `1`, `y`, `yes`, `true`, `enable` or `enabled` |\n"
         "| off | `off`, `0`, `n`, `no`, `false`, `disable`, `disabled` or `none` |\n"
         "| An amount of memory, or a call's size | With `K`, `M`, `G` or `T`, or without. `KB`, "
         "`Ki` and "
         "`KiB` are the same: all are powers of 1024. No separator for thousands |\n"
         "| A time | With `ns`, `us`, `ms`, `s`, `min` or `h`. A bare number is seconds |\n"
         "| A path | Absolute, from the working directory, or from `~/`. Put `./` before a name "
         "that could be taken for a word, such as `on` or `stdout` |\n\n"
         "A setting marked \"Server\" is taken from the process that starts the server. A later "
         "process\n"
         "that asks for other streams or memory limits gets a warning.\n\n"
         "| Variable | Default | Takes | Meaning |\n|---|---|---|---|");
    for (const struct setting *row = settings_table; row < settings_table + SETTING_COUNT; row++) {
        const char *mark = *row->fallback ? "`" : "";
        printf("| `BLASMUX_%s` | %s%s%s | %s | %s |\n", row->name, mark, row->fallback, mark,
               row->accepted, row->meaning);
    }
}

static void setting_add(struct table *table, const struct settings *settings, enum setting_id id)
{
    const struct setting *row = &settings_table[id];
    const char *entry = settings->origin[id];
    char *name = text_make("BLASMUX_%s", row->name);
    char *value = text_make("%s", setting_text(settings, id));
    char *source =
        !entry ? text_make("%s", settings->refused[id] ? "default (the value set was refused)"
                                                       : "default")
        : strncmp(entry, name, strlen(name)) == 0
            ? text_make("environment")
            : text_make("%.*s", (int)strcspn(entry, "="), entry);
    table_text(table, "name", "SETTING", name);
    table_text(table, "value", "VALUE", text_trim(value));
    table_text(table, "source", "FROM", source);
    table_text(table, "default", NULL, row->fallback);
    table_text(table, "takes", NULL, row->accepted);
    table_text(table, "meaning", NULL, row->meaning);
    table_end_row(table);
    free(name);
    free(value);
    free(source);
}

int command_config(const struct options *options)
{
    if (options->reference && !options->json) {
        reference_print();
        return 0;
    }
    const struct settings *settings = settings_get();
    struct table table = {0};
    int status = 0;
    for (enum setting_id id = 0; id < SETTING_COUNT; id++) {
        setting_add(&table, settings, id);
        status = settings->refused[id] ? EXIT_PROBLEM : status;
    }
    if (options->json) {
        putchar('{');
        table_print_json(&table, "settings");
        puts("}");
    } else {
        table_print(&table);
    }
    return status;
}
