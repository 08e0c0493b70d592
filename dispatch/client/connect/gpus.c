/* Lists the GPUs that a process may use, and chooses one. The library loads neither CUDA nor hwloc:
 * blasmuxd surveys the machine for it, once. */
#include "client/connect/gpus.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/hash.h"
#include "base/log.h"
#include "client/connect/launch.h"
#include "client/host/own_cuda.h"
#include "protocol/message.h"
#include "settings/environment.h"

#define FIRST_BACKOFF_NS (50 * MILLISECOND)
#define LONGEST_BACKOFF_NS (60 * SECOND)
/* Someone else's job may end at any time, so a GPU that is merely taken is tried more often. */
#define LONGEST_TAKEN_BACKOFF_NS (4 * SECOND)

/* The values of survey_state. One thread takes it to SURVEY_RUNNING by compare-and-swap, and its
 * store of SURVEY_DONE publishes `survey`. SURVEY_INHERITED is the parent's survey in a child of
 * fork. */
enum { SURVEY_NONE, SURVEY_INHERITED, SURVEY_RUNNING, SURVEY_DONE };
enum { SURVEY_BACKOFF = MAX_GPUS, MAX_CLAIMS = 4096 };
/* A GPU counts as lost once so many of its servers in a row have failed in a call. */
enum { FAULTS_TO_LOSE = 3 };

static struct survey survey;
static uint64_t surveyed_devices_hash;
static bool keeps_survey;
static _Atomic int survey_state;
static _Atomic uint64_t avoided_mask; /* exclusive GPUs that are left to the program */
/* GPUs that only other processes of the job see fill survey.gpus from its end. hidden_count
 * reserves a slot, and its bit in hidden_mask publishes it. */
static _Atomic int hidden_count;
static _Atomic uint64_t hidden_mask;

/* One for each GPU, and at SURVEY_BACKOFF one for running the survey. */
static struct backoff {
    _Atomic int64_t until_ns;     /* no try before this time */
    _Atomic int failures, faults; /* in a row: see gpu_failed and gpu_faulted */
    _Atomic enum reason reason;   /* of the last failure */
} backoffs[MAX_GPUS + 1];

void gpu_failed(int gpu, enum reason reason)
{
    struct backoff *backoff = &backoffs[gpu];
    int64_t now_ns = clock_now_ns();
    if (now_ns < backoff->until_ns)
        return;
    bool taken = reason == REASON_EXCLUSIVE || reason == REASON_LIMIT;
    int64_t delay_ns = min64(FIRST_BACKOFF_NS << min64(backoff->failures++, 16),
                             taken ? LONGEST_TAKEN_BACKOFF_NS : LONGEST_BACKOFF_NS);
    /* Each try on a silent server costs a whole timeout. */
    if (reason == REASON_TIMEOUT)
        delay_ns += min64(settings_get()->timeout_ns, LONGEST_BACKOFF_NS);
    backoff->reason = reason;
    backoff->until_ns = now_ns + delay_ns;
}

void gpu_faulted(int gpu, enum reason reason)
{
    if (++backoffs[gpu].faults >= FAULTS_TO_LOSE)
        gpu_failed(gpu, reason);
}

void gpu_worked(int gpu)
{
    if (backoffs[gpu].failures || backoffs[gpu].faults)
        backoffs[gpu].failures = backoffs[gpu].faults = 0;
}

/* Runs before each new channel, since the program may have loaded CUDA after the last. */
static void avoided_update(void)
{
    uint64_t exclusive = 0;
    for (int gpu = 0; gpu < survey.count; gpu++)
        exclusive |= (uint64_t)(survey.gpus[gpu].compute_mode == COMPUTE_EXCLUSIVE) << gpu;
    int64_t choice = settings_get()->exclusive;
    if (exclusive && (choice == EXCLUSIVE_AVOID || (choice == EXCLUSIVE_AUTO && host_uses_cuda())))
        avoided_mask = exclusive;
}

/* A hash of CUDA_VISIBLE_DEVICES as it is now. A child of fork often sets its own. */
static uint64_t devices_hash(char *const *environment)
{
    const char *visible = environment_value(environment, "CUDA_VISIBLE_DEVICES");
    return hash_text(visible != NULL, visible);
}

/* Runs `blasmuxd --survey` and reads its answer into `survey`. Returns 0 or -errno. */
static int survey_receive(char *const *environment)
{
    struct launched surveyor =
        launch((const char *[]){"--survey", keeps_survey ? "--early" : NULL, NULL}, environment);
    if (surveyor.output < 0)
        return surveyor.output;
    int error = launch_receive(surveyor, &survey, sizeof survey);
    if (error || !keeps_survey)
        close(surveyor.output);
    return error;
}

/* Fills in `survey`, and logs why if it lists no GPU. Returns false if blasmuxd cannot be run. */
static bool survey_fill(char *const *environment)
{
    /* Under `blasmux run`, the program's own survey gives the warning. */
    enum log_level warning = keeps_survey ? LOG_DEBUG : LOG_WARN;
    /* Having no GPU is normal. Naming one that is not there is a mistake. */
    enum log_level level_if_empty = LOG_INFO;
    int error = 0;
    if (settings_get()->wants_no_gpu) {
        snprintf(survey.trouble, sizeof survey.trouble, "BLASMUX_DEVICE asks for no GPU");
    } else {
        error = survey_receive(environment);
        level_if_empty = *settings_get()->devices ? warning : LOG_INFO;
    }
    if (error) {
        log_write(backoffs[SURVEY_BACKOFF].failures ? LOG_INFO : warning,
                  "the CPU will do the work: %s cannot be run (%s)",
                  *launch_path() ? launch_path() : "blasmuxd, which belongs beside the library,",
                  strerror(-error));
        gpu_failed(SURVEY_BACKOFF, REASON_NO_SERVER);
    } else if (!survey.count) {
        log_write(level_if_empty, "the CPU will do the work: %s", survey.trouble);
    }
    return !error;
}

/* For the thread that has set SURVEY_RUNNING. Keeps an inherited survey if that still holds. */
static void survey_refresh(bool inherited, char *const *environment)
{
    uint64_t devices = devices_hash(environment);
    if (inherited && devices == surveyed_devices_hash) {
        survey_state = SURVEY_DONE;
        return;
    }
    surveyed_devices_hash = devices;
    avoided_mask = hidden_mask = 0;
    hidden_count = 0;
    for (int gpu = 0; gpu < MAX_GPUS; gpu++) {
        backoffs[gpu].until_ns = 0;
        backoffs[gpu].failures = backoffs[gpu].faults = 0;
    }
    survey_state = survey_fill(environment) ? SURVEY_DONE : SURVEY_NONE;
}

void gpus_keep_survey(void)
{
    keeps_survey = true;
}

enum reason gpus_survey(char *const *environment)
{
    while (survey_state != SURVEY_DONE) {
        int expected = survey_state == SURVEY_INHERITED ? SURVEY_INHERITED : SURVEY_NONE;
        if (clock_now_ns() < backoffs[SURVEY_BACKOFF].until_ns)
            return REASON_NO_SERVER;
        if (atomic_compare_exchange_strong(&survey_state, &expected, SURVEY_RUNNING))
            survey_refresh(expected == SURVEY_INHERITED, environment);
        else
            clock_nap(MILLISECOND);
    }
    avoided_update();
    return REASON_NONE;
}

const struct survey *gpus_known(void)
{
    static const struct survey none;
    return survey_state == SURVEY_DONE ? &survey : &none;
}

cpu_set_t gpus_binding(void)
{
    cpu_set_t binding = {{0}};
    int64_t simulated = settings_get()->sim.gpus ? settings_get()->sim.core : AUTO;
    if (simulated != AUTO)
        CPU_SET((size_t)simulated, &binding);
    else
        sched_getaffinity(0, sizeof binding, &binding);
    return binding;
}

static enum reason backoff_reason(int gpu)
{
    return clock_now_ns() < backoffs[gpu].until_ns ? backoffs[gpu].reason : REASON_NONE;
}

/* Returns what rules out every GPU, as far as is known without running a survey, or REASON_NONE. */
static enum reason survey_obstacle(void)
{
    if (settings_get()->wants_no_gpu)
        return REASON_NO_DEVICE;
    return survey_state == SURVEY_DONE ? REASON_NONE : backoff_reason(SURVEY_BACKOFF);
}

/* Returns why this GPU of the survey may not be tried now, or REASON_NONE. */
static enum reason gpu_obstacle(int gpu)
{
    if (survey.gpus[gpu].compute_mode == COMPUTE_PROHIBITED)
        return REASON_NO_DEVICE;
    if (avoided_mask >> gpu & 1)
        return REASON_AVOIDED;
    return backoff_reason(gpu);
}

enum reason gpus_find_or_add(const struct gpu *gpu, int *index)
{
    enum reason reason = survey_obstacle();
    if (!reason && survey_state != SURVEY_DONE)
        reason = gpus_survey(environ);
    if (reason)
        return reason;
    for (*index = 0; *index < MAX_GPUS; ++*index)
        if ((*index < survey.count || (hidden_mask >> *index & 1)) &&
            strcmp(survey.gpus[*index].uuid, gpu->uuid) == 0)
            return backoff_reason(*index);
    *index = MAX_GPUS - ++hidden_count;
    if (*index < survey.count)
        return REASON_LIMIT;
    survey.gpus[*index] = *gpu;
    survey.gpus[*index].index = GPU_HIDDEN;
    hidden_mask |= UINT64_C(1) << *index;
    return REASON_NONE;
}

uint64_t gpus_candidates(const cpu_set_t *binding, uint64_t tried, enum reason *why)
{
    if (survey_state != SURVEY_DONE) {
        *why = survey_obstacle();
        return *why ? 0 : UINT64_MAX;
    }
    uint64_t by_distance[GPU_FARTHEST + 1] = {0};
    *why = REASON_NO_DEVICE;
    for (int gpu = 0; gpu < survey.count; gpu++) {
        enum reason obstacle = tried >> gpu & 1 ? backoffs[gpu].reason : gpu_obstacle(gpu);
        if (!obstacle)
            by_distance[binding ? gpu_distance(&survey.gpus[gpu], binding) : 0] |= UINT64_C(1)
                                                                                   << gpu;
        else if (obstacle != REASON_NO_DEVICE)
            *why = obstacle;
    }
    return by_distance[0] ? by_distance[0] : by_distance[1] ? by_distance[1] : by_distance[2];
}

/* Returns false only if another socket has the claim. */
static bool claim_bind(int fd, int gpu, int claim)
{
    return socket_bind(fd, address_make("blasmux-claim/%u/%s/%d", address_user(),
                                        survey.gpus[gpu].uuid, claim)) != -EADDRINUSE;
}

bool gpu_is_unclaimed(int gpu)
{
    int fd = socket_make();
    if (fd < 0)
        return false;
    bool unclaimed = claim_bind(fd, gpu, 0);
    close(fd);
    return unclaimed;
}

int gpu_claim(int fd, uint64_t candidates)
{
    for (int claim = 0; claim < MAX_CLAIMS && survey.count > 1; claim++)
        for (int gpu = 0; gpu < survey.count; gpu++)
            if ((candidates >> gpu & 1) && claim_bind(fd, gpu, claim))
                return gpu;
    return __builtin_ctzll(candidates);
}

void gpus_forked(void)
{
    survey_state = survey_state == SURVEY_DONE || survey_state == SURVEY_INHERITED
                       ? SURVEY_INHERITED
                       : SURVEY_NONE;
}
