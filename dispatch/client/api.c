/* The functions of blasmux.h, except blasmux_install. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "blasmux.h"
#include "client/host/state.h"
#include "client/offload/contexts.h"
#include "client/report/counts_file.h"
#include "client/report/tally.h"
#include "client/route/caller.h"

enum { ALIGNMENT = 64 };

_Static_assert((int)BLASMUX_MODE_DEFAULT == AUTO && (int)BLASMUX_MODE_CPU == MODE_CPU &&
                   (int)BLASMUX_MODE_GPU == MODE_GPU &&
                   (int)BLASMUX_MODE_REPEATABLE == MODE_REPEATABLE,
               "the public modes are the internal ones");

const char *blasmux_version(void)
{
    return BLASMUX_VERSION;
}

static int64_t counter_read(const char *name)
{
    if (name && (strcmp(name, "gpu_calls") == 0 || strcmp(name, "cpu_calls") == 0))
        return tally_calls(*name == 'g');
    for (enum reason reason = REASON_NONE + 1; name && reason < REASON_COUNT; reason++)
        if (strcmp(name, reason_rows[reason].name) == 0)
            return tally_reason(reason);
    return -1;
}

static const char *last_route_read(void)
{
    return caller.last_route == AUTO ? "" : reason_rows[caller.last_route].name;
}

static enum blasmux_mode mode_set(enum blasmux_mode mode)
{
    if (mode < BLASMUX_MODE_DEFAULT || mode >= BLASMUX_MODE_INVALID) {
        errno = EINVAL;
        return BLASMUX_MODE_INVALID;
    }
    enum blasmux_mode before = caller.mode;
    caller.mode = mode;
    caller_prepare();
    return before;
}

static void *block_allocate(size_t bytes)
{
    struct host_state saved = host_state_save();
    void *memory = region_create(bytes);
    if (!memory && posix_memalign(&memory, ALIGNMENT, bytes ? bytes : 1) != 0)
        saved.saved_errno = ENOMEM;
    host_state_restore(saved);
    return memory;
}

static void block_free(void *memory)
{
    struct host_state saved = host_state_save();
    int region = region_find(memory);
    if (region == REGION_STAGING) {
        free(memory);
    } else {
        contexts_forget_region(region);
        region_destroy(region);
    }
    host_state_restore(saved);
}

static const char *setting_read(const char *name)
{
    enum setting_id id = name ? setting_find(name) : SETTING_COUNT;
    return id < SETTING_COUNT ? setting_text(settings_get(), id) : NULL;
}

struct api {
    int64_t (*counter)(const char *name);
    const char *(*last_route)(void);
    enum blasmux_mode (*set_mode)(enum blasmux_mode mode);
    void *(*allocate)(size_t bytes);
    void (*release)(void *memory);
    const char *(*setting)(const char *name);
    void (*report_flush)(void);
};

/* A process may load several copies of blasmux. The loader binds this exported symbol to the first
 * copy's table in all of them, so every copy's API functions reach the same client. */
__attribute__((visibility("default"))) extern struct api blasmux_private_api;
struct api blasmux_private_api = {counter_read, last_route_read, mode_set,         block_allocate,
                                  block_free,   setting_read,    counts_file_flush};

int64_t blasmux_counter(const char *name)
{
    return blasmux_private_api.counter(name);
}

const char *blasmux_last_route(void)
{
    return blasmux_private_api.last_route();
}

enum blasmux_mode blasmux_set_mode(enum blasmux_mode mode)
{
    return blasmux_private_api.set_mode(mode);
}

void *blasmux_malloc(size_t bytes)
{
    return blasmux_private_api.allocate(bytes);
}

void blasmux_free(void *memory)
{
    blasmux_private_api.release(memory);
}

const char *blasmux_setting(const char *name)
{
    return blasmux_private_api.setting(name);
}

void blasmux_report_flush(void)
{
    blasmux_private_api.report_flush();
}
