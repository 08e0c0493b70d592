/* Writes BLASMUX_REPORT when the process exits. A report that cannot be written where it was asked
 * for goes to stderr, so it is never lost. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/json.h"
#include "base/log.h"
#include "base/parse.h"
#include "blasmux.h"
#include "client/connect/gpus.h"
#include "client/host/state.h"
#include "client/report/counts_file.h"
#include "client/report/summary_json.h"
#include "client/report/summary_text.h"
#include "client/report/tally.h"
#include "cpu/library.h"

static void member_print(FILE *out, const char *name, const char *text)
{
    fprintf(out, "  \"%s\": ", name);
    json_string(out, text);
    fputs(",\n", out);
}

static void json_print(const struct summary *summary, const char *host, FILE *out)
{
    static const char *const modes[] = {"auto", "cpu", "gpu", "repeatable"};
    const struct settings *settings = settings_get();
    fputs("{\n", out);
    member_print(out, "blasmux", BLASMUX_VERSION);
    member_print(out, "host", host);
    member_print(out, "program", program_invocation_short_name);
    member_print(out, "mode", modes[settings->mode]);
    member_print(out, "scope", settings->scope);
    member_print(out, "cpu_library", cpu_library_in_use());
    fprintf(out,
            "  \"pid\": %d,\n  \"rank\": %" PRId64 ",\n  \"ranks\": %" PRId64 ",\n  \"gpus\": [",
            getpid(), settings->job.rank, settings->job.ranks);
    for (uint64_t gpus = tally_gpus(); gpus; gpus &= gpus - 1) {
        json_string(out, gpus_known()->gpus[__builtin_ctzll(gpus)].uuid);
        fputs(gpus & (gpus - 1) ? ", " : "", out);
    }
    fprintf(out, "],\n  \"start_ns\": %.0f,\n", summary->start_ns);
    summary_print_json(summary, out);
    fputs("}\n", out);
}

/* Writes the summary as JSON, or as the full text if `json_host` is NULL. It goes out in one write,
 * so that ranks' tables do not interleave. Returns 0 or -errno. */
static int summary_put(const struct summary *summary, const char *json_host, int fd)
{
    char *text = NULL;
    size_t bytes = 0;
    FILE *out = open_memstream(&text, &bytes);
    if (!out)
        return -errno;
    if (json_host)
        json_print(summary, json_host, out);
    else
        summary_print(summary, true, out);
    int error = fclose(out) == 0 ? log_put(fd, text, bytes) : -ENOMEM;
    free(text);
    return error;
}

static int file_write(const struct summary *summary)
{
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    char path[REPORT_PATH_BYTES];
    int fd = report_file_create("", ".json", path);
    if (fd < 0)
        return fd;
    int error = summary_put(summary, host, fd);
    /* NFS reports a full disk only at close. */
    if (close(fd) != 0 && !error)
        error = -errno;
    if (error)
        unlink(path);
    else
        counts_file_remove();
    return error;
}

/* A destructor of priority 101 runs last, after others that may still call BLAS. */
__attribute__((destructor(101))) static void report_write(void)
{
    bool has_calls = tally_calls(true) + tally_calls(false) > 0 || counts_file_is_open();
    if (!has_calls || !*settings_get()->report)
        return;
    struct host_state saved = host_state_save();
    const char *place = settings_get()->report;
    struct summary summary = tally_summarise();
    int error = *place == '/' ? file_write(&summary) : 0;
    /* `blasmux run` has ended and removed its directory, or this node does not share it. The
     * summary of `blasmux run` already tells of ranks that left no report. */
    if (error == -ENOENT && report_directory_is_temporary())
        error = 0;
    if (error)
        log_write(LOG_WARN, "BLASMUX_REPORT: cannot write to %s (%s), so here is the report", place,
                  strerror(-error));
    if (error || *place != '/')
        summary_put(&summary, NULL, STDERR_FILENO);
    free(summary.rows);
    host_state_restore(saved);
}
