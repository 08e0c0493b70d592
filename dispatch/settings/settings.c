/* Applies the table of settings to the environment, and warns about what does not fit. */
#include "settings/settings.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/parse.h"
#include "base/sizes.h"
#include "settings/environment.h"
#include "settings/min_size.h"

#define PREFIX "BLASMUX_"

/* The variables with a batch job's id in Slurm, PBS, LSF, Flux and Grid Engine. In LSF and Grid
 * Engine an array's tasks share that id, so the task's index is added. */
static const struct {
    const char *job, *task;
} job_variables[] = {{"SLURM_JOB_ID"},
                     {"PBS_JOBID"},
                     {"LSB_JOBID", "LSB_JOBINDEX"},
                     {"FLUX_JOB_ID"},
                     {"JOB_ID", "SGE_TASK_ID"}};

static void entry_apply(struct settings *settings, enum setting_id id, const char *entry)
{
    char copy[SETTING_TEXT_BYTES];
    bool fits = (size_t)snprintf(copy, sizeof copy, "%s", strchr(entry, '=') + 1) < sizeof copy;
    char *text = text_trim(copy);
    if (fits && !*text)
        return;
    if (fits && settings_table[id].parse(&settings_table[id], text, settings))
        settings->origin[id] = entry;
    else
        settings->refused[id] = strchr(entry, '=') + 1;
}

static void scope_from_job(struct settings *settings, char *const *environment)
{
    for (int i = 0; i < LENGTH(job_variables) && !settings->origin[SETTING_SCOPE]; i++) {
        const char *entry = environment_entry(environment, "", job_variables[i].job);
        if (!entry)
            continue;
        /* Outside an array, the task is "0" or "undefined". */
        const char *task =
            job_variables[i].task ? environment_value(environment, job_variables[i].task) : NULL;
        int64_t index = 0;
        char suffix[24] = "";
        if (task && parse_count(task, &index) && index > 0)
            snprintf(suffix, sizeof suffix, ".%" PRId64, index);
        /* A long id is cut at its end, which is only the name of the batch server. Its number comes
         * first. */
        char id[SCOPE_BYTES];
        snprintf(id, sizeof id - strlen(suffix), "%s", strchr(entry, '=') + 1);
        memcpy(id + strlen(id), suffix, strlen(suffix) + 1);
        const struct setting *row = &settings_table[SETTING_SCOPE];
        char *text = text_trim(id);
        if (*text && row->parse(row, text, settings))
            settings->origin[SETTING_SCOPE] = entry;
    }
}

void settings_parse(struct settings *settings, char *const *environment, bool privileged)
{
    memset(settings, 0, sizeof *settings);
    for (enum setting_id id = 0; id < SETTING_COUNT; id++) {
        const struct setting *row = &settings_table[id];
        char fallback[16];
        snprintf(fallback, sizeof fallback, "%s", row->fallback);
        row->parse(row, fallback, settings);
        const char *entry = environment_entry(environment, PREFIX, row->name);
        if (entry)
            entry_apply(settings, id, entry);
    }
    scope_from_job(settings, environment);
    settings->job = launcher_read(environment);
    settings->visible_devices = environment_value(environment, "CUDA_VISIBLE_DEVICES");
    if (privileged) {
        settings->cpu_blas[0] = settings->log_file[0] = settings->trace[0] = '\0';
        if (settings->report[0] == '/')
            settings->report[0] = '\0';
        settings->autostart = false;
    }
}

enum setting_id setting_find(const char *name)
{
    enum setting_id id = strncmp(name, PREFIX, strlen(PREFIX)) == 0 ? 0 : SETTING_COUNT;
    while (id < SETTING_COUNT && strcmp(name + strlen(PREFIX), settings_table[id].name) != 0)
        id++;
    return id;
}

const char *setting_text(const struct settings *settings, enum setting_id id)
{
    if (id == SETTING_SCOPE)
        return settings->scope;
    const char *entry = settings->origin[id];
    return entry ? strchr(entry, '=') + 1 : settings_table[id].fallback;
}

static bool warn_if_unknown(const char *entry)
{
    char name[64];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(entry, "="), entry);
    if (strncmp(text_lower(name), "blasmux_", strlen(PREFIX)) != 0)
        return false;
    const struct setting *nearest = settings_table;
    int least = INT_MAX;
    for (const struct setting *row = settings_table; row < settings_table + SETTING_COUNT; row++) {
        if (environment_entry((char *[]){(char *)entry, NULL}, PREFIX, row->name))
            return false;
        char known[32];
        snprintf(known, sizeof known, "%s", row->name);
        int distance = text_distance(name + strlen(PREFIX), text_lower(known));
        if (distance < least) {
            least = distance;
            nearest = row;
        }
    }
    log_write(LOG_WARN, "%.*s is not a setting and is ignored; did you mean " PREFIX "%s?",
              (int)strlen(name), entry, nearest->name);
    return true;
}

int settings_warn(const struct settings *settings, char *const *environment)
{
    int warnings = 0;
    for (enum setting_id id = 0; id < SETTING_COUNT; id++) {
        const struct setting *row = &settings_table[id];
        if (!settings->refused[id])
            continue;
        const char *used = id == SETTING_SCOPE ? settings->scope : row->fallback;
        log_write(LOG_WARN, PREFIX "%s=\"%.80s\" is not understood: it takes %s. Using %s.",
                  row->name, settings->refused[id], row->accepted, *used ? used : "the default");
        warnings++;
    }
    const char *sizes = settings->origin[SETTING_MIN_SIZE];
    if (sizes && list_find_thousands(sizes) == THOUSANDS_PERHAPS) {
        log_write(LOG_WARN,
                  "%.80s is read as a list. Write thousands without a comma, or put the size for "
                  "all routines first.",
                  sizes);
        warnings++;
    }
    for (; environment && *environment; environment++)
        warnings += warn_if_unknown(*environment);
    return warnings;
}

uint32_t settings_hash_for_server(const struct settings *settings)
{
    static const enum setting_id taken[] = {
        SETTING_STREAMS,   SETTING_GPU_MEMORY, SETTING_PINNED_MEMORY,
        SETTING_IDLE_EXIT, SETTING_TIMEOUT,    SETTING_LOG,
        SETTING_SIM};
    uint64_t hash = HASH_START;
    for (int i = 0; i < LENGTH(taken); i++)
        hash = hash_text(hash, settings->origin[taken[i]]);
    return (uint32_t)hash_fold(hash);
}

static struct settings in_force;
static bool hushed;

static void settings_load(void)
{
    settings_parse(&in_force, environ, getauxval(AT_SECURE) != 0);
    log_configure(in_force.log_level, in_force.log_file);
    if (!hushed)
        settings_warn(&in_force, environ);
}

const struct settings *settings_get(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, settings_load);
    return &in_force;
}

void settings_suppress_warnings(void)
{
    hushed = true;
}

void settings_identify_launch(void)
{
    settings_get();
    launcher_identify(&in_force.job);
}
