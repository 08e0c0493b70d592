/* abandon SERVER_PID: gives a call up just as the server starts it, and checks the call after it.
 *
 * The server is stopped while a call is posted. At the caller's Nth reading of the clock, for each
 * N in turn, the clock jumps past BLASMUX_MAX_WAIT and the server is resumed. The file `load` keeps
 * the abandoned kernel on the device until the next call is packed. Prints how many calls were
 * given up. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "blasmux.h"
#include "tests/support/problem.h"

enum { READINGS = 48 };

static _Thread_local int readings_left;
static _Thread_local time_t skipped_s;
static pid_t server;

__attribute__((visibility("default"))) int clock_gettime(clockid_t clock, struct timespec *now)
{
    if (readings_left && --readings_left == 0) {
        skipped_s += 60;
        kill(server, SIGCONT);
        usleep(10000);
    }
    int status = (int)syscall(SYS_clock_gettime, clock, now);
    now->tv_sec += skipped_s;
    return status;
}

/* Exits if the result is wrong. Returns whether the call took this route. */
static bool call_check(struct problem *problem, const char *route)
{
    if (problem_check(problem)) {
        puts(problem->fault);
        exit(EXIT_FAILURE);
    }
    return strcmp(blasmux_last_route(), route) == 0;
}

int main(int argc, char **argv)
{
    static struct problem first;
    static struct problem next;
    if (argc != 2)
        return 2;
    server = (pid_t)strtol(argv[1], NULL, 10);
    problem_make(&first, (struct spec){"dgemm", 128, 128, 128});
    /* Its uploads take the part of staging where the first call's result belongs. */
    problem_make(&next, (struct spec){"dgemm", 64, 64, 16384, .trans_b = 'T'});
    problem_call(&first);
    int abandoned = 0;
    for (int reading = 1; reading <= READINGS; reading++) {
        /* A call that has run on the GPU before would not be given up. */
        problem_free(&first);
        problem_make(&first, (struct spec){"dgemm", 128, 128, 128, .seed = (unsigned)reading});
        fclose(fopen("load", "w"));
        kill(server, SIGSTOP);
        usleep(3000);
        readings_left = reading;
        problem_call(&first);
        readings_left = 0;
        kill(server, SIGCONT);
        unlink("load");
        bool gave_up = call_check(&first, "busy");
        problem_call(&next);
        abandoned += call_check(&next, "gpu") && gave_up;
    }
    printf("%d\n", abandoned);
    return EXIT_SUCCESS;
}
