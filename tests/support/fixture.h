/* The fixture of the Criterion tests. Each test is a process of its own, with a scratch directory
 * as its working directory, and settings that it may change until its first BLAS call.
 *
 * The commands in `shell` find blasmux, blasmuxd and the test programs on their PATH. $LIB is the
 * directory of the libraries, $HELP that of the test programs, $ROOT the source tree, and $SYSLIB
 * the system's libraries. */
#pragma once

#include <criterion/criterion.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "blasmux.h"
#include "tests/support/problem.h"

#define SUITE(name) TestSuite(name, .init = fixture_open, .fini = fixture_close, .timeout = 300)

/* A test starts in gpu mode, with a server that other tests share. Its GPU is simulated, unless
 * TEST_DEVICE is gpu. */
void fixture_open(void);
void fixture_close(void);

/* Sets variables from "NAME=value NAME=value", with BLASMUX_ before each name. The test also gets
 * its own scope, and so its own server. */
__attribute__((format(printf, 1, 2))) void use_settings(const char *format, ...);

/* Like use_settings, but always on simulated GPUs. `properties` is the list for BLASMUX_SIM. */
__attribute__((format(printf, 2, 3))) void use_simulator(const char *properties, const char *format,
                                                         ...);

/* Starts a server, returns its pid, and turns BLASMUX_AUTOSTART off. So once that server has ended,
 * calls fall back to the CPU. */
pid_t server_start_last(void);

bool gpu_is_real(void);

/* The routines that are timed but not taken, for the shell to expand. */
#define UNTAKEN_NAMES "{s,d,c,z}{gemv,sytrf,sytri,geqp3,gelsy,gees,gges,trsyl} {c,z}het{rf,ri}"

/* Returns a prefix for a shell command, under which /proc/meminfo shows `mib` MiB as available. */
const char *with_free_memory(int mib);

/* Returns the path of netlib's libblas.so.3, in NETLIB_DIR if that is set. The test fails if the
 * file is missing. */
const char *netlib_blas(void);

/* Runs a bash command, and returns its standard output and error, which last until the next
 * command. The test fails unless the exit status is 0, or for shell_expecting `status`. */
__attribute__((format(printf, 1, 2))) const char *shell(const char *format, ...);
__attribute__((format(printf, 2, 3))) const char *shell_expecting(int status, const char *format,
                                                                  ...);

/* Starts a command in the background, and returns its pid. */
__attribute__((format(printf, 1, 2))) pid_t spawn(const char *format, ...);
void spawned_must_succeed(pid_t child);
void spawned_kill(pid_t child);

/* The number after the first "key": in the text. The test fails if there is none. */
double json_number(const char *text, const char *key);

/* Returns how many calls in a JSON report have `reason`: 0 if the report does not list it. The test
 * fails if `reason` is not the name of a reason. */
double report_calls(const char *report, const char *reason);

/* Returns a field of `blasmux status --json`. Without a server it returns NaN, which equals
 * nothing. */
double server_number(const char *key);

/* Returns a field, or a reason's count, from the merged reports of all programs that the test has
 * started. They write to `reports` in the scratch directory. */
double report_number(const char *key);
bool server_is_running(void);

int occurrences(const char *text, const char *part);

#define EXPECT_TEXT(text, part)                                                 \
    do {                                                                        \
        const char *whole_ = (text);                                            \
        cr_assert(strstr(whole_, part), "\"%s\" is not in:\n%s", part, whole_); \
    } while (0)

/* Waits up to a minute for a condition. */
#define EVENTUALLY(condition)                                   \
    do {                                                        \
        int turns_ = 0;                                         \
        while (!(condition) && ++turns_ < 3000)                 \
            usleep(20000);                                      \
        cr_assert(turns_ < 3000, "never true: %s", #condition); \
    } while (0)

/* Asserts that this thread's last call was right, and that blasmux_last_route is `route`. `fault`
 * is what spec_run or solve_run returned for the call. */
void expect_route(const char *fault, const char *route);

/* Makes the call, asserts that its result is right, and returns whether it ran on the GPU. */
bool spec_is_offloaded(struct spec spec);
