/* The rival's result is write-protected. So its first commit faults, and it waits in the SIGSEGV
 * handler while it still has its grant. */
#include "tests/interleave/rival.h"

#include <signal.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "base/clock.h"

enum { ORDER = 192 };
#define HOLD_NS (40 * MILLISECOND)

typedef const void *in;
void dgemm_(in, in, in, in, in, in, in, in, in, in, in, in, in);

static struct control *shared;
static _Alignas(1 << 16) double result[ORDER * ORDER];

static void commit_hold(int signal_number)
{
    (void)signal_number;
    shared->rival_is_held = true;
    for (int64_t end_ns = clock_now_ns() + HOLD_NS;
         shared->rival_is_held && clock_now_ns() < end_ns;)
        clock_nap(MILLISECOND / 4);
    mprotect(result, sizeof result, PROT_READ | PROT_WRITE);
}

void rival_start(struct control *control)
{
    static double factors[2][ORDER * ORDER];
    const int order = ORDER;
    control->rival_is_held = false;
    pid_t rival = fork();
    if (!rival) {
        shared = control;
        sigaction(SIGSEGV, &(struct sigaction){.sa_handler = commit_hold}, NULL);
        mprotect(result, sizeof result, PROT_READ);
        dgemm_("N", "N", &order, &order, &order, &(double){1}, factors[0], &order, factors[1],
               &order, &(double){0}, result, &order);
        _exit(0);
    }
    control->rival_pid = rival;
    while (!control->rival_is_held)
        clock_nap(MILLISECOND / 4);
}

void rival_end(struct control *control)
{
    waitpid(control->rival_pid, NULL, 0);
    control->rival_pid = 0;
}
