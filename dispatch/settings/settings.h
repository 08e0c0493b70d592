/* The settings, which come from BLASMUX_ variables. One table gives the parser, the help, the
 * dump of values in force and the reference page. Nothing else reads the environment. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/log.h"
#include "routines/call.h"
#include "settings/launcher.h"

enum { SCOPE_BYTES = 41, SETTING_TEXT_BYTES = PATH_MAX, MAX_GPUS = 64 };
enum { MAX_STREAMS = 32, MAX_THREADS = 64 };

enum mode { MODE_AUTO, MODE_CPU, MODE_GPU, MODE_REPEATABLE };
enum exclusive { EXCLUSIVE_AUTO, EXCLUSIVE_SHARE, EXCLUSIVE_AVOID };
enum scalapack { SCALAPACK_OFF, SCALAPACK_ON, SCALAPACK_ALWAYS };
enum scalapack_jobs { JOBS_ANY, JOBS_LOCAL };

enum setting_id {
    SETTING_MODE,
    SETTING_MIN_SIZE,
    SETTING_MAX_WAIT,
    SETTING_TIMEOUT,
    SETTING_DEVICE,
    SETTING_EXCLUSIVE,
    SETTING_SCOPE,
    SETTING_JOB,
    SETTING_AUTOSTART,
    SETTING_IDLE_EXIT,
    SETTING_STREAMS,
    SETTING_GPU_MEMORY,
    SETTING_PINNED_MEMORY,
    SETTING_THREADS,
    SETTING_BORROW_CORES,
    SETTING_TF32,
    SETTING_LAPACK,
    SETTING_SCALAPACK,
    SETTING_SCALAPACK_JOBS,
    SETTING_POOL_MEMORY,
    SETTING_CPU_BLAS,
    SETTING_LOG,
    SETTING_REPORT,
    SETTING_TRACE,
    SETTING_SIM,
    SETTING_COUNT
};

enum sim_fault {
    FAULT_NONE,
    FAULT_KILL,
    FAULT_STOP,
    FAULT_POISON,
    FAULT_HANG,
    FAULT_REFUSE,
    FAULT_CRASH,
    FAULT_CORRUPT
};

/* The simulated machine. docs/contributing.md describes each key. */
struct sim_settings {
    int64_t gpus; /* from DEVICE; 0 means the real ones */
    int64_t memory_bytes, free_bytes, pinnable_bytes;
    int64_t f32_mflops, f64_mflops, link_bytes_per_s; /* 0: as fast as the CPU goes */
    int64_t core;                                     /* the caller's binding, or AUTO */
    int64_t nodes; /* NUMA nodes over which the GPUs are spread */
    int64_t fault_step;
    enum sim_fault fault;
    bool exclusive, prohibited, no_solver;
    char machine[25];
    char load_file[256];
};

/* A numeric field holds AUTO where its row accepts "auto". */
struct settings {
    int64_t mode, exclusive, autostart, borrow_cores, tf32, lapack;
    int64_t scalapack, scalapack_jobs, pool_memory_bytes;
    int64_t min_size[ROUTINE_COUNT][TYPE_COUNT], pooled_min_size[ROUTINE_COUNT][TYPE_COUNT];
    int64_t max_wait_ns, timeout_ns, idle_exit_ns;
    int64_t streams, gpu_memory_bytes, pinned_memory_bytes, threads;
    int64_t gpu_memory_percent; /* applies if gpu_memory_bytes is AUTO */
    enum log_level log_level;
    char devices[SETTING_TEXT_BYTES]; /* a lower-case list; empty for all */
    bool wants_no_gpu;
    char scope[SCOPE_BYTES], job_name[SCOPE_BYTES];
    char cpu_blas[SETTING_TEXT_BYTES];
    char log_file[SETTING_TEXT_BYTES];
    char report[SETTING_TEXT_BYTES]; /* empty, "stderr" or an absolute path */
    char trace[SETTING_TEXT_BYTES];
    struct sim_settings sim;
    struct launcher job;
    const char *visible_devices; /* CUDA_VISIBLE_DEVICES, or NULL */

    /* For each setting, the environment entry in force ("NAME=value"), or NULL for the default. */
    const char *origin[SETTING_COUNT];
    /* The value that was refused, or NULL. */
    const char *refused[SETTING_COUNT];
};

struct setting {
    const char *name;     /* without BLASMUX_ */
    const char *fallback; /* the default, as a user would write it */
    const char *accepted; /* the values that it takes, for the help and for warnings */
    const char *meaning;
    /* Takes trimmed text, which it may change. Leaves the settings alone when it fails. */
    bool (*parse)(const struct setting *row, char *text, struct settings *settings);
    size_t offset;       /* of its field in struct settings */
    int64_t low, high;   /* a number's range; `high` also bounds a name's length */
    const char *choices; /* for parse_choice, in the order of the field's enum */
};

extern const struct setting settings_table[SETTING_COUNT];

/* Fills the settings from an environment. A privileged (setuid) program takes no path from it,
 * and starts no server. */
void settings_parse(struct settings *settings, char *const *environment, bool privileged);

/* Takes the variable's whole name. SETTING_COUNT if it is no setting. */
enum setting_id setting_find(const char *name);

/* The value as it was given, or else the default. */
const char *setting_text(const struct settings *settings, enum setting_id id);

/* Logs one warning for each refused value and each unknown BLASMUX_ variable. Returns how many. */
int settings_warn(const struct settings *settings, char *const *environment);

/* A hash of the settings that a server takes from the process that starts it. */
uint32_t settings_hash_for_server(const struct settings *settings);

/* This process's settings, read on first use. The first use also sets up the log and warns. */
const struct settings *settings_get(void);

/* Turns those warnings off, where another process gives them: a server's client, or the program
 * under the command. Call before settings_get. */
void settings_suppress_warnings(void);

/* For the blasmux command. Completes `job.identity`: see launcher_identify. */
void settings_identify_launch(void);
