/* Gives each test its own settings, server and directory. */
#include "tests/support/fixture.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <math.h>
#include <signal.h>
#include <spawn.h>
#include <stdarg.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static char scratch[] = "/tmp/blasmux-test-XXXXXX";
static char own_scope[32];

bool gpu_is_real(void)
{
    const char *device = getenv("TEST_DEVICE");
    return device && strcmp(device, "gpu") == 0;
}

__attribute__((format(printf, 2, 3))) static void variable_set(const char *name, const char *format,
                                                               ...)
{
    char value[2 * PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(value, sizeof value, format, arguments);
    va_end(arguments);
    setenv(name, value, true);
}

const char *netlib_blas(void)
{
    static char path[PATH_MAX];
    const char *directory = getenv("NETLIB_DIR");
    snprintf(path, sizeof path, "%s/libblas.so.3",
             directory ? directory : SYSTEM_LIBRARIES "/blas");
    cr_assert_eq(access(path, R_OK), 0,
                 "netlib's BLAS is not at %s: install Debian's libblas3, or name its directory in "
                 "NETLIB_DIR",
                 path);
    return path;
}

void fixture_open(void)
{
    char *self = realpath("/proc/self/exe", NULL);
    cr_assert(self && mkdtemp(scratch) && chmod(scratch, 0777) == 0 && chdir(scratch) == 0);
    const char *help = dirname(self);
    variable_set("HELP", "%s", help);
    variable_set("LIB", "%s/../lib", help);
    variable_set("PATH", "%s:%s/../bin:%s", help, help, getenv("PATH"));
    variable_set("ROOT", "%s", SOURCE_ROOT);
    variable_set("SYSLIB", "%s", SYSTEM_LIBRARIES);
    free(self);
    variable_set("BLASMUX_SCOPE", "suite-%d", getppid());
    setenv("BLASMUX_DEVICE", gpu_is_real() ? "auto" : "sim", true);
    setenv("BLASMUX_MODE", "gpu", true);
    setenv("BLASMUX_IDLE_EXIT", "15s", true);
    setenv("OPENBLAS_NUM_THREADS", "1", true);
}

void fixture_close(void)
{
    if (*own_scope)
        shell("BLASMUX_SCOPE=%s blasmux stop", own_scope);
    shell("cd / && rm -rf %s", scratch);
}

static void settings_apply(const char *format, va_list arguments)
{
    char list[1024];
    vsnprintf(list, sizeof list, format, arguments);
    snprintf(own_scope, sizeof own_scope, "test-%d", getpid());
    setenv("BLASMUX_SCOPE", own_scope, true);
    char *rest = list;
    for (char *item; (item = strsep(&rest, " ")) && *item;) {
        char name[64];
        snprintf(name, sizeof name, "BLASMUX_%s", strsep(&item, "="));
        setenv(name, item ? item : "", true);
    }
}

void use_settings(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    settings_apply(format, arguments);
    va_end(arguments);
}

void use_simulator(const char *properties, const char *format, ...)
{
    setenv("BLASMUX_DEVICE", "sim", true);
    variable_set("BLASMUX_SIM", "machine=m%d,%s", getpid(), properties);
    va_list arguments;
    va_start(arguments, format);
    settings_apply(format, arguments);
    va_end(arguments);
}

/* Starts bash on the formatted command, between the texts `opening` and `closing`. */
static pid_t command_start(const char *opening, const char *format, va_list arguments,
                           const char *closing)
{
    char command[4096];
    char line[sizeof command + 256];
    cr_assert((size_t)vsnprintf(command, sizeof command, format, arguments) < sizeof command);
    snprintf(line, sizeof line, "export BLASMUX_REPORT=%s/reports; %s%s%s", scratch, opening,
             command, closing);
    pid_t child = 0;
    cr_assert_eq(
        posix_spawnp(&child, "bash", NULL, NULL, (char *[]){"bash", "-c", line, NULL}, environ), 0);
    return child;
}

static int status_await(pid_t child)
{
    int status = 0;
    cr_assert_eq(TEMP_FAILURE_RETRY(waitpid(child, &status, 0)), child);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

static const char *command_run(int expected, const char *format, va_list arguments)
{
    static char output[1 << 20];
    FILE *file = tmpfile();
    cr_assert(file);
    char closing[32];
    snprintf(closing, sizeof closing, "\n) >&%d 2>&1", fileno(file));
    int status = status_await(command_start("set -o pipefail; (", format, arguments, closing));
    rewind(file);
    output[fread(output, 1, sizeof output - 1, file)] = '\0';
    fclose(file);
    cr_assert_eq(status, expected, "`%s` gave %d:\n%.3000s", format, status, output);
    return output;
}

const char *shell(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *output = command_run(0, format, arguments);
    va_end(arguments);
    return output;
}

const char *shell_expecting(int status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *output = command_run(status, format, arguments);
    va_end(arguments);
    return output;
}

pid_t spawn(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    pid_t child = command_start("exec env ", format, arguments, "");
    va_end(arguments);
    return child;
}

void spawned_must_succeed(pid_t child)
{
    int status = status_await(child);
    cr_assert_eq(status, 0, "a background command gave %d", status);
}

void spawned_kill(pid_t child)
{
    kill(child, SIGKILL);
    cr_assert_eq(status_await(child), 128 + SIGKILL, "a background command ended by itself");
}

double json_number(const char *text, const char *key)
{
    char quoted[64];
    snprintf(quoted, sizeof quoted, "\"%s\": ", key);
    const char *found = strstr(text, quoted);
    cr_assert(found, "there is no \"%s\" in:\n%.2000s", key, text);
    char *end = NULL;
    double number = strtod(found + strlen(quoted), &end);
    cr_assert(end != found + strlen(quoted), "\"%s\" is no number in:\n%.2000s", key, text);
    return number;
}

double report_calls(const char *report, const char *reason)
{
    cr_assert_geq(blasmux_counter(reason), 0, "there is no reason \"%s\"", reason);
    const char *reasons = strstr(report, "\"reasons\": {");
    cr_assert(reasons, "this is no report:\n%.2000s", report);
    char quoted[64];
    snprintf(quoted, sizeof quoted, "\"%s\": ", reason);
    return strstr(reasons, quoted) ? json_number(reasons, reason) : 0;
}

double server_number(const char *key)
{
    const char *status = shell("blasmux status --json");
    return strstr(status, "\"servers\": []") ? NAN : json_number(status, key);
}

pid_t server_start_last(void)
{
    shell("BLASMUX_AUTOSTART=on blasmux explain --mode gpu dgemm 1");
    setenv("BLASMUX_AUTOSTART", "off", true);
    double pid = server_number("pid");
    cr_assert_gt(pid, 0);
    return (pid_t)pid;
}

const char *with_free_memory(int mib)
{
    shell("echo 'MemAvailable: %d kB' >meminfo", mib << 10);
    return "unshare --mount --map-root-user sh -c 'mount --bind meminfo /proc/meminfo && exec "
           "\"$@\"' -";
}

bool server_is_running(void)
{
    return server_number("pid") >= 0;
}

double report_number(const char *key)
{
    const char *report = shell("blasmux report --json reports");
    bool is_reason = blasmux_counter(key) >= 0 && !strstr(key, "_calls");
    return is_reason ? report_calls(report, key) : json_number(report, key);
}

int occurrences(const char *text, const char *part)
{
    int count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

void expect_route(const char *fault, const char *route)
{
    cr_assert_null(fault, "%s", fault);
    cr_assert_str_eq(blasmux_last_route(), route, "it went \"%s\", not \"%s\"",
                     blasmux_last_route(), route);
}

bool spec_is_offloaded(struct spec spec)
{
    const char *fault = spec_run(spec);
    cr_assert_null(fault, "%s", fault);
    return strcmp(blasmux_last_route(), "gpu") == 0;
}
