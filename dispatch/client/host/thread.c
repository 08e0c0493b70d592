/* Starts threads that the program does not notice. */
#include "client/host/thread.h"

#include <pthread.h>
#include <signal.h>

#include "base/sizes.h"
#include "client/host/memory.h"

int host_thread_start(void *(*run)(void *), void *argument)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    /* glibc takes the program's thread-local data out of each thread's stack, so a small stack is a
     * risk, taken only if address space is tight. */
    if (host_address_space_is_tight())
        pthread_attr_setstacksize(&attributes, MIB);
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    /* If these were blocked, a fault would end the process and never reach the program's
     * handler. */
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS};
    for (int i = 0; i < LENGTH(faults); i++)
        sigdelset(&all, faults[i]);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t thread;
    int error = pthread_create(&thread, &attributes, run, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    return -error;
}
