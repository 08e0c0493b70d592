/* An option is checked by the setting's own parser, and then put into the environment. */
#include "cli/setting_options.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/parse.h"
#include "cli/commands.h"
#include "cli/tool.h"

/* Returns false, and changes nothing, if the setting does not take that value. */
static bool setting_apply(const struct setting *row, const char *value)
{
    static struct settings trial;
    char *entry = text_make("BLASMUX_%s=%s", row->name, value);
    settings_parse(&trial, (char *[]){entry, NULL}, false);
    bool understood = !trial.refused[row - settings_table];
    if (understood)
        putenv(entry);
    else
        free(entry);
    return understood;
}

bool setting_is_switch(enum setting_id id)
{
    return id == SETTING_SCALAPACK || strcmp(settings_table[id].accepted, "on or off") == 0;
}

/* A switch may stand alone, so the next word is its value only if it is one. A bare --scalapack
 * leaves "always" as it is. */
static void switch_apply(enum setting_id id, const char *next)
{
    static struct settings before;
    settings_parse(&before, environ, false);
    if (next && setting_apply(&settings_table[id], next))
        optind++;
    else if (id != SETTING_SCALAPACK || before.scalapack == SCALAPACK_OFF)
        setting_apply(&settings_table[id], "on");
}

/* Whether the value is more likely the program to run. That can happen only to settings that take
 * any word. A switch's word such as `true` is a value although it is a program too, and so is a
 * library, which is often marked executable. */
static bool value_is_program(enum setting_id id, const char *value)
{
    bool takes_any = id == SETTING_SCOPE || id == SETTING_JOB || id == SETTING_REPORT ||
                     id == SETTING_TRACE || (id == SETTING_CPU_BLAS && !strstr(value, ".so"));
    char *path = tool_find(value);
    bool is_found = strchr(value, '/') || strncmp(path, "./", 2) != 0;
    free(path);
    return takes_any && parse_switch(value) < 0 && is_found && tool_exists(value);
}

/* Ends the command if optarg is an option or a program. In `run --trace mpirun ./program`, the user
 * has left the value out. */
static void value_require(enum setting_id id, const char *name)
{
    bool is_option = strncmp(optarg, "--", 2) == 0;
    if (is_option || value_is_program(id, optarg))
        exit(complain(EXIT_USAGE,
                      "--%s needs a value, and \"%s\" is %s. It takes %s. If that was the value, "
                      "write --%s=%s",
                      name, optarg, is_option ? "an option" : "a program",
                      settings_table[id].accepted, name, optarg));
}

void setting_option_take(enum setting_id id, const char *name, char *const *argv,
                         bool program_follows)
{
    if (!optarg) {
        switch_apply(id, argv[optind]);
        return;
    }
    if (program_follows && optarg == argv[optind - 1])
        value_require(id, name);
    if (!setting_apply(&settings_table[id], optarg))
        exit(complain(EXIT_USAGE, "--%s \"%s\" is not understood: it takes %s", name, optarg,
                      settings_table[id].accepted));
}
