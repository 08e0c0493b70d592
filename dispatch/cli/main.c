/* blasmux: the command line. Every setting is also an option of every command. */
#include <getopt.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/parse.h"
#include "base/sizes.h"
#include "blasmux.h"
#include "cli/commands.h"
#include "cli/setting_options.h"
#include "cli/tool.h"
#include "settings/settings.h"

static const struct command {
    const char *name, *synopsis;
    const char *purpose; /* NULL keeps it out of the help */
    const char *letters; /* of the options that it takes */
    int least, most;     /* how many arguments it takes */
    int (*run)(const struct options *options);
} commands[] = {
    {"run", "[--json] [--full] [--scalapack] [--] PROGRAM [ARGUMENT...]",
     "Run a program or a whole MPI job under blasmux, then say where its time went.", "ju", 1,
     INT_MAX, command_run},
    {"report", "[--json] [--full] DIRECTORY|FILE...",
     "Merge the reports that BLASMUX_REPORT=DIRECTORY left.", "ju", 1, INT_MAX, command_report},
    {"doctor", "[--json] [PROGRAM]",
     "Check this machine, and whether blasmux would see a program's calls.", "j", 0, 1,
     command_doctor},
    {"explain", "[--json] ROUTINE M [N [K]]",
     "Show the estimates and the route for one call, given its dimensions in BLAS's order.", "j", 2,
     4, command_explain},
    {"status", "[--json] [--all]", "List the servers of this scope, or of all your scopes.", "ja",
     0, 0, command_status},
    {"top", "[--json] [--all] [--frames N] [--interval TIME]",
     "Watch the servers and their clients. q ends it.", "jafi", 0, 0, command_top},
    {"stop", "[--json] [--all]", "End the servers, once their calls have finished.", "ja", 0, 0,
     command_stop},
    {"topo", "[--json]", "Show the GPUs, their NUMA nodes, and which GPU each core would get.", "j",
     0, 0, command_topo},
    {"config", "[--json] [--reference]",
     "List each setting, its value and its source; or describe them all.", "jr", 0, 0,
     command_config},
    /* These serve the Python package, and may change with it. */
    {"python-attach", "", NULL, "", 0, 0, command_attach},
    {"python-profile", "[--json] [--full] DIRECTORY", NULL, "ju", 1, 1, command_profile},
};

static const struct option own_options[] = {
    {"json", no_argument, NULL, 'j'},         {"all", no_argument, NULL, 'a'},
    {"frames", required_argument, NULL, 'f'}, {"interval", required_argument, NULL, 'i'},
    {"reference", no_argument, NULL, 'r'},    {"full", no_argument, NULL, 'u'},
    {"help", no_argument, NULL, 'h'}};

enum { FIRST_SETTING = 256 }; /* getopt_long returns this + a setting's id */

int complain(int status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("blasmux: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    return status;
}

void *allocated(void *memory)
{
    if (!memory)
        exit(complain(EXIT_PROBLEM, "out of memory"));
    return memory;
}

char *text_make(const char *format, ...)
{
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return allocated(length < 0 ? NULL : text);
}

static void help_print(const struct command *only, FILE *out)
{
    if (!only)
        fputs("Usage: blasmux COMMAND [OPTION...]\n\n", out);
    for (const struct command *command = commands; command < commands + LENGTH(commands); command++)
        if (command->purpose && (!only || command == only))
            fprintf(out, "%sblasmux %s %s\n      %s\n", only ? "Usage: " : "  ", command->name,
                    command->synopsis, command->purpose);
    fputs("\nEach setting is also an option: --min-size 256 stands for BLASMUX_MIN_SIZE=256, and "
          "--tf32 alone\nfor on. "
          "`blasmux config --reference` describes them. `blasmux version` gives the version.\n"
          "Exit status: 0 if all is well, 1 for a problem, 2 for a wrong command line.\n"
          "`run` gives the program's own status, or 126 or 127 if it cannot be run.\n",
          out);
}

static void option_apply(const struct command *command, const struct option *option,
                         struct options *options)
{
    if (option->val == 'h') {
        help_print(command, stdout);
        exit(EXIT_SUCCESS);
    }
    if (!strchr(command->letters, option->val))
        exit(complain(EXIT_USAGE, "%s does not take --%s", command->name, option->name));
    options->json |= option->val == 'j';
    if (options->json || option->val == 'u')
        options->form = options->json ? SUMMARY_JSON : SUMMARY_FULL;
    options->all |= option->val == 'a';
    options->reference |= option->val == 'r';
    if (option->val == 'f' && !(parse_count(optarg, &options->frames) && options->frames > 0))
        exit(complain(EXIT_USAGE, "--frames takes a count from 1 up"));
    if (option->val == 'i' &&
        !(parse_duration(text_lower(optarg), &options->interval_ns) &&
          options->interval_ns >= 10 * MILLISECOND && options->interval_ns <= 3600 * SECOND))
        exit(complain(EXIT_USAGE, "--interval takes a time from 10ms to 60min"));
}

static struct options options_read(const struct command *command, int argc, char **argv)
{
    static char names[SETTING_COUNT][32];
    struct option known[LENGTH(own_options) + SETTING_COUNT + 1] = {{0}};
    memcpy(known, own_options, sizeof own_options);
    for (enum setting_id id = 0; id < SETTING_COUNT; id++) {
        snprintf(names[id], sizeof names[id], "%s", settings_table[id].name);
        for (char *mark = text_lower(names[id]); (mark = strchr(mark, '_'));)
            *mark = '-';
        known[LENGTH(own_options) + id] = (struct option){
            names[id], setting_is_switch(id) ? optional_argument : required_argument, NULL,
            FIRST_SETTING + (int)id};
    }
    struct options options = {.frames = AUTO, .interval_ns = AUTO};
    /* The options after a program's name are the program's. */
    const char *order = command->run == command_run ? "+h" : "h";
    for (int letter; (letter = getopt_long(argc, argv, order, known, NULL)) != -1;) {
        const struct option *option = known;
        while (option->name && option->val != letter)
            option++;
        if (!option->name)
            exit(complain(EXIT_USAGE, "see `blasmux %s --help`", command->name));
        options.scalapack |= letter == FIRST_SETTING + SETTING_SCALAPACK;
        if (letter >= FIRST_SETTING)
            setting_option_take((enum setting_id)(letter - FIRST_SETTING), option->name, argv,
                                command->run == command_run);
        else
            option_apply(command, option, &options);
    }
    options.arguments = argv + optind;
    options.count = argc - optind;
    if (options.count < command->least || options.count > command->most)
        exit(complain(EXIT_USAGE, "usage: blasmux %s %s", command->name, command->synopsis));
    return options;
}

static int command_refuse(const char *word, const struct command *nearest)
{
    if (*word == '-')
        return complain(EXIT_USAGE, "a command comes first, as in: blasmux run %s ...", word);
    if (strchr(word, '/') || (tool_exists(word) && text_distance(word, nearest->name) > 2))
        return complain(EXIT_USAGE,
                        "there is no command \"%s\"; to run that program, use: blasmux run %s",
                        word, word);
    return complain(EXIT_USAGE, "there is no command \"%s\"; did you mean %s?", word,
                    nearest->name);
}

int main(int argc, char **argv)
{
    if (argc < 2 || parse_choice(argv[1], "--help|-h|help") >= 0) {
        help_print(NULL, argc < 2 ? stderr : stdout);
        return argc < 2 ? EXIT_USAGE : EXIT_SUCCESS;
    }
    if (parse_choice(argv[1], "--version|-V|version") >= 0) {
        puts("blasmux " BLASMUX_VERSION);
        return EXIT_SUCCESS;
    }
    const struct command *nearest = commands;
    for (const struct command *command = commands; command < commands + LENGTH(commands); command++)
        if ((command->purpose || strcmp(argv[1], command->name) == 0) &&
            text_distance(argv[1], command->name) < text_distance(argv[1], nearest->name))
            nearest = command;
    if (strcmp(argv[1], nearest->name) != 0)
        return command_refuse(argv[1], nearest);
    argv[1] = argv[0];
    struct options options = options_read(nearest, argc - 1, argv + 1);
    int status = nearest->run(&options);
    return fflush(stdout) != 0 && !status ? complain(EXIT_PROBLEM, "cannot write the output")
                                          : status;
}
