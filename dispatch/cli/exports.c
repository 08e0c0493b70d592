/* Knows how each launcher exports variables. MPICH's Hydra passes the whole environment. Open MPI
 * passes only what is named, either with -x or in mca_base_env_list, and refuses to have both. srun
 * passes everything, unless it or sbatch is given a list with --export. */
#include "cli/exports.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/parse.h"
#include "base/sizes.h"
#include "cli/commands.h"
#include "cli/preload.h"
#include "cli/tool.h"
#include "client/connect/launch.h"
#include "settings/settings.h"

#define MAYBE_OPEN_MPI "mpirun|mpiexec|orterun|mpirun.openmpi|mpiexec.openmpi"
#define LIST "mca_base_env_list"

enum { MAX_NAMES = SETTING_COUNT + 3 };

/* The variables that a rank needs. */
struct variable_names {
    int count;
    char text[MAX_NAMES][32];
};

bool is_launcher(const char *command)
{
    return parse_choice(basename(command),
                        MAYBE_OPEN_MPI "|mpirun.mpich|mpiexec.mpich|mpiexec.hydra|srun") >= 0;
}

/* Adds the variable only if it is set. */
static void name_add(struct variable_names *names, const char *prefix, const char *name)
{
    snprintf(names->text[names->count], sizeof *names->text, "%s%s", prefix, name);
    names->count += getenv(names->text[names->count]) != NULL;
}

static struct variable_names names_gather(void)
{
    struct variable_names names = {0};
    name_add(&names, "", "LD_PRELOAD");
    name_add(&names, "", "ASAN_OPTIONS");
    /* LD_PRELOAD cannot hold a path with a space, so the preload is then named without its
     * directory, and found through LD_LIBRARY_PATH. */
    if (strchr(launch_path(), ' '))
        name_add(&names, "", "LD_LIBRARY_PATH");
    for (int i = 0; i < SETTING_COUNT; i++)
        name_add(&names, "BLASMUX_", settings_table[i].name);
    return names;
}

/* Appends the names to `*list`, which may be empty, and is reallocated. */
static void list_extend(char **list, const char *delimiter, const struct variable_names *names)
{
    /* LD_PRELOAD is the first name. It is skipped if the list gives it a value, which
     * preload_extend_list has then extended. */
    for (int i = preload_extend_list(list, 0, delimiter); i < names->count; i++) {
        char *longer = text_make("%s%s%s", *list, **list ? delimiter : "", names->text[i]);
        free(*list);
        *list = longer;
    }
}

/* Returns ompi_info's listing of the MCA parameters, which covers Open MPI's configuration files.
 * The ompi_info beside the launcher is preferred. It is given no components to load, which makes it
 * quicker. */
static char *parameters_read(const char *launcher)
{
    char *found = tool_find(launcher);
    char *real = realpath(found, NULL);
    char *beside =
        text_make("%.*sompi_info", real ? (int)(basename(real) - real) : 0, real ? real : "");
    char *parameters =
        tool_read((const char *[]){"env", "OMPI_MCA_mca_base_component_path=/dev/null",
                                   access(beside, X_OK) == 0 ? beside : "ompi_info", "--parsable",
                                   "--param", "mca", "base", "--level", "9", NULL});
    free(found);
    free(real);
    free(beside);
    return parameters;
}

/* The index in `argv` of the last value that an MCA parameter is given, or 0. */
static int parameter_locate(char *const *argv, const char *name)
{
    int index = 0;
    for (int i = 1; argv[i] && argv[i + 1] && argv[i + 2]; i++)
        if (parse_choice(argv[i], "-mca|--mca|-gmca|--gmca|--omca|--gomca") >= 0 &&
            strcmp(argv[i + 1], name) == 0)
            index = i + 2;
    return index;
}

/* An MCA parameter's value, as a new string: from the command line, else from the environment, else
 * from ompi_info's `parameters`. */
static char *parameter_find(char *const *argv, const char *parameters, const char *name)
{
    char key[64];
    int index = parameter_locate(argv, name);
    snprintf(key, sizeof key, "OMPI_MCA_%s", name);
    const char *value = index ? argv[index] : getenv(key);
    if (value)
        return text_make("%s", value);
    snprintf(key, sizeof key, ":param:%s:value:", name);
    value = strstr(parameters, key);
    value = value ? value + strlen(key) : "";
    int length = (int)strcspn(value, "\n");
    /* ompi_info quotes a value that has a colon. */
    bool quoted = *value == '"' && memchr(value, ':', (size_t)length);
    return text_make("%.*s", length - 2 * quoted, value + quoted);
}

/* Whether an Open MPI appfile has a -x option. */
static bool file_exports(const char *path)
{
    char *found = tool_read((const char *[]){"grep", "-e", "-x[[:space:]]", "--", path, NULL});
    bool exports = *found;
    free(found);
    return exports;
}

/* Whether the launcher is Open MPI's, and the command line or its appfile has a -x. That option may
 * be the program's own, which does no harm: Open MPI then gets our names by -x too. */
static bool argv_may_export(char *const *argv)
{
    bool has_option = false;
    for (int i = 1; argv[i] && argv[i + 1]; i++)
        has_option |= parse_choice(argv[i], "-x|--x") >= 0 ||
                      (parse_choice(argv[i], "-app|--app") >= 0 && file_exports(argv[i + 1]));
    if (!has_option)
        return false;
    char *version = tool_read((const char *[]){argv[0], "--version", NULL});
    bool is_open_mpi = strstr(version, "(Open MPI)") || strstr(version, "(OpenRTE)") ||
                       strstr(version, "Spectrum MPI");
    free(version);
    return is_open_mpi;
}

/* Inserts `-x NAME` for each name, after the launcher and after each colon: in an MPMD command
 * line, each program has its own options. `argv` has room for them. */
static void options_insert(char **argv, const struct variable_names *names)
{
    int count = 0;
    while (argv[count])
        count++;
    for (int at = count; at > 0; at--) {
        if (at > 1 && strcmp(argv[at - 1], ":") != 0)
            continue;
        memmove(argv + at + 2 * names->count, argv + at, (size_t)(count - at) * sizeof *argv);
        count += 2 * names->count;
        for (int i = 0; i < names->count; i++) {
            argv[at + 2 * i] = text_make("-x");
            argv[at + 2 * i + 1] = text_make("%s", names->text[i]);
        }
    }
}

static void open_mpi_export(char **argv, const struct variable_names *names)
{
    char *parameters = parameters_read(argv[0]);
    char *list = parameter_find(argv, parameters, LIST);
    char *delimiter = parameter_find(argv, parameters, LIST "_delimiter");
    int index = parameter_locate(argv, LIST);
    if (index) {
        list_extend(&argv[index], *delimiter ? delimiter : ";", names);
    } else if (!*list && argv_may_export(argv)) {
        options_insert(argv, names);
    } else {
        list_extend(&list, *delimiter ? delimiter : ";", names);
        setenv("OMPI_MCA_" LIST, list, true);
    }
    free(parameters);
    free(list);
    free(delimiter);
}

/* Extends the value of an --export, which begins at index `start` of `*list`. Slurm accepts NONE in
 * any letter case, and ALL anywhere in a list. */
static void slurm_list_extend(char **list, size_t start, const struct variable_names *names)
{
    char *items = text_lower(text_make(",%s,", *list + start));
    if (strcmp(items, ",none,") == 0)
        (*list)[start] = '\0';
    if (strstr(items, ",all,")) {
        preload_extend_list(list, start, ",");
    } else if (strcmp(items, ",,") != 0) {
        char *tail = text_make("%s", *list + start);
        list_extend(&tail, ",", names);
        char *whole = text_make("%.*s%s", (int)start, *list, tail);
        free(tail);
        free(*list);
        *list = whole;
    }
    free(items);
}

/* Whether srun's options end at `word`: it is "--" or the program, and not an option or an option's
 * value. `before` is the previous word. */
static bool word_ends_options(const char *before, const char *word)
{
    if (*word == '-')
        return strcmp(word, "--") == 0;
    return tool_exists(word) || *before != '-' || strchr(before, '=');
}

static void srun_export(char **argv, const struct variable_names *names)
{
    static const char joined[] = "--export=";
    for (int i = 1; argv[i] && !word_ends_options(argv[i - 1], argv[i]); i++) {
        if (strncmp(argv[i], joined, strlen(joined)) == 0)
            slurm_list_extend(&argv[i], strlen(joined), names);
        else if (strcmp(argv[i], "--export") == 0 && argv[i + 1])
            slurm_list_extend(&argv[++i], 0, names);
    }
}

/* sbatch --export leaves its list in this variable, which applies to every srun that the command
 * starts. */
static void slurm_variable_extend(const char *name, const struct variable_names *names)
{
    const char *value = getenv(name);
    if (!value)
        return;
    char *list = text_make("%s", value);
    slurm_list_extend(&list, 0, names);
    setenv(name, list, true);
    free(list);
}

/* Adds our libraries to each value that `env` or a launcher's option gives LD_PRELOAD, since that
 * value would replace ours. */
static void preloads_extend(char **argv)
{
    bool has_launcher = false;
    bool is_in_env = false;
    for (int i = 1; argv[i]; i++) {
        const char *before = argv[i - 1];
        has_launcher |= is_launcher(before);
        is_in_env = strcmp(basename(before), "env") == 0 ||
                    (is_in_env && (*before == '-' || strchr(before, '=')));
        bool follows_option = has_launcher && parse_choice(before, "-x|--x|-env|-genv") >= 0;
        if (follows_option && strstr(before, "env") && strcmp(argv[i], "LD_PRELOAD") == 0 &&
            argv[i + 1])
            preload_extend_value(&argv[i + 1], 0, strlen(argv[i + 1]));
        else if (follows_option || is_in_env)
            preload_extend_list(&argv[i], 0, "");
    }
}

char **exports_arrange(char *const *arguments, int count)
{
    struct variable_names names = names_gather();
    char **argv = allocated(calloc((size_t)count * (2 * MAX_NAMES + 1) + 1, sizeof *argv));
    for (int i = 0; i < count; i++)
        argv[i] = text_make("%s", arguments[i]);
    preloads_extend(argv);
    if (parse_choice(basename(arguments[0]), MAYBE_OPEN_MPI) >= 0)
        open_mpi_export(argv, &names);
    if (strcmp(basename(arguments[0]), "srun") == 0)
        srun_export(argv, &names);
    slurm_variable_extend("SLURM_EXPORT_ENV", &names);
    slurm_variable_extend("SRUN_EXPORT_ENV", &names);
    return argv;
}

void exports_free(char **argv)
{
    for (char **word = argv; *word; word++)
        free(*word);
    free(argv);
}
