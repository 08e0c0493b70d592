/* Fuzzes the settings parser. The input is tried as the value of each setting in turn, and then as
 * a whole entry after BLASMUX_. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "settings/settings.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct settings settings;
    static char entry[2 * SETTING_TEXT_BYTES];
    log_configure(LOG_OFF, "");
    for (int id = 0; id <= SETTING_COUNT; id++) {
        snprintf(entry, sizeof entry, "BLASMUX_%s%s%.*s",
                 id < SETTING_COUNT ? settings_table[id].name : "", id < SETTING_COUNT ? "=" : "",
                 (int)size, (const char *)data);
        char *environment[] = {entry, NULL};
        settings_parse(&settings, environment, false);
        settings_warn(&settings, environment);
        if (settings.streams < 1 || settings.streams > MAX_STREAMS ||
            settings.threads > MAX_THREADS || settings.sim.gpus > MAX_GPUS ||
            settings.timeout_ns <= 0 || !memchr(settings.scope, 0, SCOPE_BYTES))
            abort();
    }
    return 0;
}
