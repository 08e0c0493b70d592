/* What a Criterion test needs around it. Each test is a process of its own, with a scratch
 * directory as its working directory, and settings that it may change until its first call.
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

/* Starts in gpu mode, on the device under test, with a server that other tests share. */
void fixture_open(void);
void fixture_close(void);

/* Sets BLASMUX_ variables from "NAME=value NAME=value", and moves to a scope of the test's own. */
__attribute__((format(printf, 1, 2))) void use_settings(const char *format, ...);

/* The same, on simulated GPUs with these properties, whatever the device under test is. */
__attribute__((format(printf, 2, 3))) void use_simulator(const char *properties, const char *format,
                                                         ...);

/* Starts a server, and lets no command or call start another. So the GPU is lost with it. */
pid_t server_start_last(void);

bool gpu_is_real(void);

/* The routines that are timed but not taken, for the shell to expand. */
#define UNTAKEN_NAMES "{s,d,c,z}{gemv,sytrf,sytri,geqp3,gelsy,gees,gges,trsyl} {c,z}het{rf,ri}"

/* Goes before a command, which then reads in /proc/meminfo that so much memory is free. */
const char *with_free_memory(int mib);

/* The path of the reference libblas.so.3, in NETLIB_DIR if that is set. Without it the test fails.
 */
const char *netlib_blas(void);

/* Returns standard output and standard error, which last until the next use. */
__attribute__((format(printf, 1, 2))) const char *shell(const char *format, ...);
__attribute__((format(printf, 2, 3))) const char *shell_expecting(int status, const char *format,
                                                                  ...);

/* Starts a command in the background, under the returned pid. */
__attribute__((format(printf, 1, 2))) pid_t spawn(const char *format, ...);
void spawned_must_succeed(pid_t child);
void spawned_kill(pid_t child);

/* The number after the first "key": in the text. The test fails if there is none. */
double json_number(const char *text, const char *key);

/* A report lists only the reasons that it met. The test fails if there is no such reason. */
double report_calls(const char *report, const char *reason);

/* From `blasmux status --json`, and from `blasmux report --json` on the scratch directory's
 * `reports`, where every program that a test starts writes. Without a server the first is NaN,
 * which equals nothing. */
double server_number(const char *key);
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

/* `fault` is what spec_run or solve_run returned for this thread's last call. */
void expect_route(const char *fault, const char *route);

/* Makes the call, whose result must be right wherever it runs. */
bool spec_is_offloaded(struct spec spec);
