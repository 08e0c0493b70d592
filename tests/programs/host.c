/* A program that offloads under the odd conditions of someone else's process, one to a run. */
#include "tests/programs/host.h"

#include <dirent.h>
#include <errno.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "blasmux.h"

void require(bool holds, const char *text, int line)
{
    if (!holds) {
        fprintf(stderr, "line %d: not so: %s (the last route was \"%s\")\n", line, text,
                blasmux_last_route());
        _exit(EXIT_FAILURE);
    }
}

void call_expecting(const char *route)
{
    const char *fault = spec_run((struct spec){"dgemm", 300, 280, 260, 0.5});
    require(!fault, fault, __LINE__);
    REQUIRE(!route || strcmp(blasmux_last_route(), route) == 0);
}

void child_must_succeed(int child)
{
    int status = -1;
    REQUIRE(TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) == child && status == 0);
}

int entries_count(const char *directory)
{
    int count = 0;
    DIR *listing = opendir(directory);
    REQUIRE(listing != NULL);
    while (listing && readdir(listing))
        count++;
    if (listing)
        closedir(listing);
    return count;
}

static void scenario_call(void)
{
    call_expecting("gpu");
}

static void scenario_atexit(void)
{
    atexit(scenario_call);
}

static void scenario_locale(void)
{
    REQUIRE(setlocale(LC_ALL, "") && *localeconv()->decimal_point == ',');
    call_expecting("gpu");
}

static void scenario_errno(void)
{
    struct problem problem;
    problem_make(&problem, (struct spec){"dgemm", 300, 280, 260});
    for (int i = 0; i < 3; i++) {
        errno = EILSEQ;
        problem_call(&problem);
        REQUIRE(errno == EILSEQ && !problem_check(&problem));
    }
    problem_free(&problem);
}

static const struct {
    const char *name;
    void (*run)(void);
} scenarios[] = {
    {"call", scenario_call},
    {"atexit", scenario_atexit},
    {"locale", scenario_locale},
    {"errno", scenario_errno},
    {"fork", scenario_fork},
    {"fork_allocator", scenario_fork_allocator},
    {"exec", scenario_exec},
    {"exit", scenario_exit},
    {"cancel", scenario_cancel},
    {"children", scenario_children},
    {"timer", scenario_timer},
    {"signals", scenario_signals},
    {"descriptors", scenario_descriptors},
    {"closed_streams", scenario_closed_streams},
    {"traps", scenario_traps},
    {"quiet", scenario_quiet},
    {"main_thread_ends", scenario_main_thread_ends},
    {"helpers_return", scenario_helpers_return},
    {"fork_devices", scenario_fork_devices},
    {"fork_during_search", scenario_fork_during_search},
    {"barrier", scenario_barrier},
    {"fork_without_room", scenario_fork_without_room},
    {"buffers", scenario_buffers},
    {"vectors", scenario_vectors},
    {"background", scenario_background},
};

int main(int argc, char **argv)
{
    for (size_t i = 0; argc > 1 && i < sizeof scenarios / sizeof *scenarios; i++) {
        if (strcmp(argv[1], scenarios[i].name) == 0) {
            scenarios[i].run();
            return EXIT_SUCCESS;
        }
    }
    return 2;
}
