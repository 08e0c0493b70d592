/* Parses the description of a simulated machine. */
#include "settings/sim.h"

#include <string.h>

#include "base/clock.h"
#include "base/parse.h"
#include "base/sizes.h"

static const struct {
    const char *key;
    bool (*parse)(const char *text, int64_t *value);
    size_t offset;
} numbers[] = {
    {"memory", parse_bytes, offsetof(struct sim_settings, memory_bytes)},
    {"free", parse_bytes, offsetof(struct sim_settings, free_bytes)},
    {"pinnable", parse_bytes, offsetof(struct sim_settings, pinnable_bytes)},
    {"link", parse_bytes, offsetof(struct sim_settings, link_bytes_per_s)},
    {"f32", parse_count, offsetof(struct sim_settings, f32_mflops)},
    {"f64", parse_count, offsetof(struct sim_settings, f64_mflops)},
    {"core", parse_count, offsetof(struct sim_settings, core)},
    {"nodes", parse_count, offsetof(struct sim_settings, nodes)},
};

static bool read_text(const char *value, char *field, size_t field_bytes)
{
    size_t length = strlen(value);
    if (length >= field_bytes)
        return false;
    memcpy(field, value, length + 1);
    return true;
}

static bool read_fault(char *value, struct sim_settings *sim)
{
    int fault =
        parse_choice(strsep(&value, "@"), "none|kill|stop|poison|hang|refuse|crash|corrupt");
    sim->fault = (enum sim_fault)fault;
    return fault >= 0 && value && parse_count(value, &sim->fault_step);
}

static bool read_item(const char *key, char *value, struct sim_settings *sim)
{
    int flag = parse_choice(key, "exclusive|prohibited|no_solver");
    if (flag >= 0) {
        bool *const flags[] = {&sim->exclusive, &sim->prohibited, &sim->no_solver};
        int position = value ? parse_switch(text_lower(value)) : 1;
        *flags[flag] = position == 1;
        return position >= 0;
    }
    if (!value)
        return !*key;
    if (strcmp(key, "load") == 0)
        return read_text(value, sim->load_file, sizeof sim->load_file);
    text_lower(value);
    if (strcmp(key, "machine") == 0)
        return !value[strspn(value, "abcdefghijklmnopqrstuvwxyz0123456789-")] &&
               read_text(value, sim->machine, sizeof sim->machine);
    if (strcmp(key, "fault") == 0)
        return read_fault(value, sim);
    for (int i = 0; i < LENGTH(numbers); i++)
        if (strcmp(key, numbers[i].key) == 0)
            return numbers[i].parse(value, (int64_t *)((char *)sim + numbers[i].offset));
    return false;
}

bool sim_settings_parse(char *text, struct sim_settings *sim)
{
    struct sim_settings parsed = {.gpus = sim->gpus,
                                  .memory_bytes = 4 * GIB,
                                  .free_bytes = FOREVER,
                                  .pinnable_bytes = FOREVER,
                                  .core = AUTO,
                                  .machine = "local"};
    for (char *item; (item = strsep(&text, ","));) {
        char *key = text_lower(text_trim(strsep(&item, "=")));
        if (!read_item(key, item ? text_trim(item) : NULL, &parsed))
            return false;
    }
    *sim = parsed;
    return true;
}
