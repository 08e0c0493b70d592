/* Turns the command into a daemon. It ignores SIGTERM and ends only when its standard input closes,
 * so it always cleans up. */
#include "cli/background.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/commands.h"

void background_enter(void)
{
    if (daemon(true, true) != 0)
        exit(complain(EXIT_PROBLEM, "cannot start a process: %s", strerror(errno)));
    signal(SIGPIPE, SIG_IGN);
    signal(SIGTERM, SIG_IGN);
}

bool background_await(void)
{
    return getchar() != EOF;
}
