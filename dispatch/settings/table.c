/* The table of settings, and the parser for each kind of value. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/parse.h"
#include "base/sizes.h"
#include "settings/min_size.h"
#include "settings/settings.h"
#include "settings/sim.h"

#define DEFAULT_TRACE "blasmux-trace.json"
#define STDERR_WORDS "stderr|/dev/stderr"
#define DIGITS "0123456789"

enum { DEFAULT_GPU_PERCENT = 75 };

static void *field_of(const struct setting *row, struct settings *settings)
{
    return (char *)settings + row->offset;
}

static bool read_choice(const struct setting *row, char *text, struct settings *settings)
{
    int choice = parse_choice(text_lower(text), row->choices);
    if (choice >= 0)
        *(int64_t *)field_of(row, settings) = choice;
    return choice >= 0;
}

static bool read_switch(const struct setting *row, char *text, struct settings *settings)
{
    int position = parse_switch(text_lower(text));
    if (position >= 0)
        *(int64_t *)field_of(row, settings) = position;
    return position >= 0;
}

static bool read_mode(const struct setting *row, char *text, struct settings *settings)
{
    int position = parse_switch(text_lower(text));
    if (position < 0)
        return read_choice(row, text, settings);
    settings->mode = position ? MODE_AUTO : MODE_CPU;
    return true;
}

static bool read_scalapack(const struct setting *row, char *text, struct settings *settings)
{
    if (strcmp(text_lower(text), "always") != 0)
        return read_switch(row, text, settings);
    settings->scalapack = SCALAPACK_ALWAYS;
    return true;
}

static bool read_number(const struct setting *row, char *text, struct settings *settings,
                        bool (*parse)(const char *, int64_t *))
{
    int64_t value = AUTO;
    bool is_auto = strcmp(text_lower(text), "auto") == 0 && strcmp(row->fallback, "auto") == 0;
    if (!is_auto && !(parse(text, &value) && value >= row->low && value <= row->high))
        return false;
    *(int64_t *)field_of(row, settings) = value;
    return true;
}

static bool read_count(const struct setting *row, char *text, struct settings *settings)
{
    return read_number(row, text, settings, parse_count);
}

static bool read_bytes(const struct setting *row, char *text, struct settings *settings)
{
    return read_number(row, text, settings, parse_bytes);
}

static bool read_gpu_memory(const struct setting *row, char *text, struct settings *settings)
{
    int64_t percent = DEFAULT_GPU_PERCENT;
    char *last = text + strlen(text) - 1;
    if (*last == '%') {
        *last = '\0';
        if (!parse_count(text_trim(text), &percent) || percent < 1 || percent > 100)
            return false;
    } else if (!read_bytes(row, text, settings)) {
        return false;
    }
    settings->gpu_memory_percent = percent;
    return true;
}

static bool read_duration(const struct setting *row, char *text, struct settings *settings)
{
    /* The words for off mean never, except in a setting that allows a time of 0, where they would
     * be ambiguous. */
    char never[] = "never";
    bool is_off = row->low > 0 && parse_switch(text_lower(text)) == 0 && strcmp(text, "0") != 0;
    return read_number(row, is_off ? never : text, settings, parse_duration);
}

static bool read_min_size(const struct setting *row, char *text, struct settings *settings)
{
    (void)row;
    return min_sizes_parse(text_lower(text), settings->min_size, settings->pooled_min_size);
}

/* "auto", "none", a list, or "sim" or "sim:N" followed by an optional list. 0 and 1 are indexes
 * here, and not off and on. */
static bool read_devices(const struct setting *row, char *text, struct settings *settings)
{
    char list[SETTING_TEXT_BYTES + 1] = "";
    size_t length = 0;
    int64_t simulated = 0;
    int position = strchr(DIGITS, *text) ? -1 : parse_switch(text_lower(text));
    if (position == 1 || parse_choice(text, "auto|all|gpu|cuda") >= 0)
        return true;
    if (position == 0 || parse_choice(text, "cpu|-1") >= 0) {
        settings->wants_no_gpu = true;
        memcpy(settings->devices, "none", sizeof "none");
        return true;
    }
    for (char *item, *rest = text_lower(text); (item = strtok_r(rest, ", \t", &rest));) {
        item += strncmp(item, "cuda:", strlen("cuda:")) == 0 ? strlen("cuda:") : 0;
        int64_t index;
        if (!length && !simulated && strncmp(item, "sim", 3) == 0) {
            simulated = 1;
            if (item[3] && !(item[3] == ':' && parse_count(item + 4, &simulated)))
                return false;
            if (simulated < 1 || simulated > row->high)
                return false;
        } else if (parse_count(item, &index) ||
                   ((strncmp(item, "gpu-", 4) == 0 || strncmp(item, "mig-", 4) == 0) && item[4])) {
            length += (size_t)sprintf(list + length, "%s%s", length ? "," : "", item);
        } else {
            return false;
        }
    }
    memcpy(settings->devices, list, length + 1);
    settings->sim.gpus = simulated;
    return length || simulated;
}

static bool read_name(const struct setting *row, char *text, struct settings *settings)
{
    size_t length = strlen(text_lower(text));
    for (size_t i = 0; i < length; i++)
        if ((unsigned char)text[i] < ' ')
            return false;
    if (length > (size_t)row->high)
        return false;
    memcpy(field_of(row, settings), text, length + 1);
    return true;
}

static bool text_store(const struct setting *row, const char *text, struct settings *settings)
{
    memcpy(field_of(row, settings), text, strlen(text) + 1);
    return true;
}

/* Whether the text is one of the words, in any case. A copy is lowered, since the text may be a
 * path, which keeps its case. */
static bool is_word(const char *text, const char *words)
{
    char lowered[16];
    snprintf(lowered, sizeof lowered, "%.15s", text);
    return parse_choice(text_lower(lowered), words) >= 0;
}

static int switch_of(const char *text)
{
    char lowered[16];
    snprintf(lowered, sizeof lowered, "%.15s", text);
    return parse_switch(text_lower(lowered));
}

static bool read_library(const struct setting *row, char *text, struct settings *settings)
{
    bool is_default = switch_of(text) == 0 || is_word(text, "auto");
    return switch_of(text) != 1 && text_store(row, is_default ? "" : text, settings);
}

/* Whether the text was probably not meant as a path: it is a word such as on or stdout, or starts
 * with a character that a shell should have expanded or removed. */
static bool path_is_doubtful(const char *text)
{
    return switch_of(text) == 1 || is_word(text, STDERR_WORDS "|stdout|/dev/stdout|-|auto") ||
           strchr("~$'\"", *text);
}

/* Stores the path as an absolute one, because the program may change its directory before we write.
 * "~/" is expanded here, since a shell leaves the tilde in LOG=info,~/log alone. */
static bool read_path(const struct setting *row, const char *text, struct settings *settings)
{
    if (!*text || switch_of(text) == 0)
        return text_store(row, "", settings);
    char path[SETTING_TEXT_BYTES] = "";
    const char *home = getenv("HOME");
    if (strncmp(text, "~/", 2) == 0 && home && *home == '/') {
        snprintf(path, sizeof path, "%s", home);
        text += 2;
    } else if (path_is_doubtful(text) || (*text != '/' && !getcwd(path, sizeof path))) {
        return false;
    }
    size_t used = strlen(path);
    size_t room = sizeof path - used;
    return (size_t)snprintf(path + used, room, "%s%s", used ? "/" : "", text) < room &&
           text_store(row, path, settings);
}

static bool read_trace(const struct setting *row, char *text, struct settings *settings)
{
    return read_path(row, switch_of(text) == 1 ? DEFAULT_TRACE : text, settings);
}

static bool read_report(const struct setting *row, char *text, struct settings *settings)
{
    if (switch_of(text) == 1 || is_word(text, STDERR_WORDS))
        return text_store(row, "stderr", settings);
    return read_path(row, text, settings);
}

static bool read_log(const struct setting *row, char *text, struct settings *settings)
{
    char *word = text_lower(text_trim(strsep(&text, ",:")));
    int level = parse_switch(word) >= 0        ? (parse_switch(word) ? LOG_INFO : LOG_OFF)
                : strcmp(word, "warning") == 0 ? LOG_WARN
                                               : parse_choice(word, row->choices);
    const char *file = text ? text_trim(text) : "";
    if (level < 0 || !read_path(row, is_word(file, STDERR_WORDS) ? "" : file, settings))
        return false;
    settings->log_level = (enum log_level)level;
    return true;
}

static bool read_sim(const struct setting *row, char *text, struct settings *settings)
{
    (void)row;
    return sim_settings_parse(text, &settings->sim);
}

#define AT(field) offsetof(struct settings, field)

const struct setting settings_table[SETTING_COUNT] = {
    [SETTING_MODE] =
        {"MODE", "auto", "auto, cpu, gpu or repeatable",
         "Where calls run: wherever they finish first; on the CPU; on the GPU whatever "
         "their size, waiting for it; or by arguments and settings alone. on stands for auto, and "
         "off for cpu.",
         read_mode, AT(mode), .choices = "auto|cpu|gpu|repeatable"},
    [SETTING_MIN_SIZE] =
        {"MIN_SIZE", "auto",
         "auto, a size up to 1000000 such as 2000 or 2K, or a list such as "
         "256,trsm=1024,zgemm=128,pdsyevd=2000",
         "Offload from this size up, instead of asking the cost model. A call of "
         "size N has as many multiply-adds as an NxNxN product. Ignored in gpu mode.",
         read_min_size},
    [SETTING_MAX_WAIT] =
        {"MAX_WAIT", "auto", "auto, never, or a time such as 50ms",
         "The device counts as busy when the expected wait is longer. On several nodes, setting it "
         "lets ranks get different bits. Ignored in gpu and repeatable modes.",
         read_duration, AT(max_wait_ns), 0, FOREVER},
    [SETTING_TIMEOUT] = {"TIMEOUT", "10s", "never (or off), or a time from 100ms up",
                         "A server, kernel or client that shows no sign of life for this long is "
                         "given up.",
                         read_duration, AT(timeout_ns), 100 * MILLISECOND, FOREVER},
    [SETTING_DEVICE] = {"DEVICE", "auto",
                        "auto (or all), none (or cpu or -1), a list of UUIDs or indexes such as "
                        "0,1, sim, or sim:N with N up to 64",
                        "The GPUs to choose among. Indexes count within CUDA_VISIBLE_DEVICES. sim "
                        "selects simulated GPUs, and a list may follow it.",
                        read_devices, .high = MAX_GPUS},
    [SETTING_EXCLUSIVE] = {"EXCLUSIVE", "auto", "auto, share or avoid",
                           "What to do with a free GPU in exclusive mode. auto shares it through "
                           "the server unless the program has itself loaded CUDA.",
                           read_choice, AT(exclusive), .choices = "auto|share|avoid"},
    [SETTING_SCOPE] = {"SCOPE", "default", "one line of up to 40 bytes",
                       "One user's processes with the same scope share servers. Inside a Slurm, "
                       "PBS, LSF, Flux or Grid Engine job, the default is the job's id.",
                       read_name, AT(scope), .high = SCOPE_BYTES - 1},
    [SETTING_JOB] = {"JOB", "", "one line of up to 40 bytes",
                     "Processes with the same name here are one job while any of them runs. Its "
                     "equal calls give equal bits, and it leaves a routine to the CPU once that "
                     "has crashed a server. blasmux run sets it. By default a job is the ranks of "
                     "one launch, or a process and those that it forks.",
                     read_name, AT(job_name), .high = SCOPE_BYTES - 1},
    [SETTING_AUTOSTART] = {"AUTOSTART", "on", "on or off", "Start a server when none runs.",
                           read_switch, AT(autostart)},
    [SETTING_IDLE_EXIT] =
        {"IDLE_EXIT", "30s", "never (or off), or a time from 10ms up",
         "Server: end after this long without a call, once no blasmux run keeps it. "
         "One started by hand stays unless this is set.",
         read_duration, AT(idle_exit_ns), 10 * MILLISECOND, FOREVER},
    [SETTING_STREAMS] = {"STREAMS", "8", "a count from 1 to 32",
                         "Server: compute streams for large calls. As many again, of higher "
                         "priority, serve small ones.",
                         read_count, AT(streams), 1, MAX_STREAMS},
    [SETTING_GPU_MEMORY] =
        {"GPU_MEMORY", "auto",
         "auto, an amount from 1M up such as 2GiB, or a share of the GPU's from 1% to 100%",
         "Server: the most device memory it lends to calls at once. auto is "
         "75%. It is taken only while needed.",
         read_gpu_memory, AT(gpu_memory_bytes), MIB, FOREVER},
    [SETTING_PINNED_MEMORY] = {"PINNED_MEMORY", "2G", "an amount from 4M up",
                               "Server: the most host memory it pins for staging. It is taken "
                               "only as clients arrive.",
                               read_bytes, AT(pinned_memory_bytes), 4 * MIB, FOREVER},
    [SETTING_THREADS] = {"THREADS", "auto", "auto, or a count from 1 to 64",
                         "Copy threads per process, the caller included. auto is the process's "
                         "share of the cores.",
                         read_count, AT(threads), 1, MAX_THREADS},
    [SETTING_BORROW_CORES] = {"BORROW_CORES", "on", "on or off",
                              "Let a process that is bound to a few cores copy on idle cores of "
                              "its cpuset, at the lowest priority.",
                              read_switch, AT(borrow_cores)},
    [SETTING_TF32] = {"TF32", "off", "on or off",
                      "Allow this process's single-precision BLAS calls to use TF32, which rounds "
                      "their inputs to 11 significant bits.",
                      read_switch, AT(tf32)},
    [SETTING_LAPACK] =
        {"LAPACK", "on", "on or off",
         "Offload LAPACK's solves, factorisations, eigenproblems and singular values.", read_switch,
         AT(lapack)},
    [SETTING_SCALAPACK] = {"SCALAPACK", "on", "on, off or always",
                           "Pool the calls of ScaLAPACK, ELPA and COSMA, in a program that has "
                           "libblasmux_scalapack.so. always pools them whatever their size, for "
                           "testers, and must be set on every rank.",
                           read_scalapack, AT(scalapack)},
    [SETTING_SCALAPACK_JOBS] =
        {"SCALAPACK_JOBS", "any", "any or local",
         "local pools only if the launcher says that the whole job is on one node, and every rank "
         "has loaded the library. blasmux run sets it, unless it is given --scalapack. It must be "
         "the same on every rank.",
         read_choice, AT(scalapack_jobs), .choices = "any|local"},
    [SETTING_POOL_MEMORY] =
        {"POOL_MEMORY", "auto", "auto, or an amount from 2M up, such as 8GiB",
         "The most host memory in which a grid gathers a pooled call. auto is the grid's share "
         "of half of what the node and the job's cgroup have free.",
         read_bytes, AT(pool_memory_bytes), 2 * MIB, FOREVER},
    [SETTING_CPU_BLAS] = {"CPU_BLAS", "", "the name or path of a shared library",
                          "The library for calls that stay on the CPU. By default the program's "
                          "own BLAS, else OpenBLAS. It must have the program's integer width and "
                          "way of returning results.",
                          read_library, AT(cpu_blas)},
    [SETTING_LOG] = {"LOG", "warn",
                     "off, error, warn, info or debug, optionally with a file: info,/tmp/b.log",
                     "What to log, and where. on stands for info. A server that was started for "
                     "you logs only to a file.",
                     read_log, AT(log_file), .choices = "off|error|warn|info|debug"},
    [SETTING_REPORT] = {"REPORT", "off", "off, stderr or a directory",
                        "At exit, print the full summary; or keep one report for each process in "
                        "the directory, which also outlasts a signal. on stands for stderr.",
                        read_report, AT(report)},
    [SETTING_TRACE] = {"TRACE", "off", "off, on or a file",
                       "Add a timeline of every offloaded call to this file, for Perfetto. on "
                       "stands for " DEFAULT_TRACE ".",
                       read_trace, AT(trace)},
    [SETTING_SIM] = {"SIM", "", "a list such as memory=1G,exclusive,fault=kill@3",
                     "The properties of simulated GPUs, for tests.", read_sim},
};
