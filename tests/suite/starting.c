/* A server's start has a deadline, does not keep its starter's limits or signals, and replaces a
 * server that is silent. */
#include <errno.h>
#include <signal.h>

#include "base/clock.h"
#include "protocol/message.h"
#include "tests/support/fixture.h"

SUITE(starting);

Test(starting, the_starters_soft_limits_are_lifted)
{
    use_simulator("", "STREAMS=1");
    cr_assert_str_eq(shell("ulimit -S -f 1024 -t 100 -s 512 -n 64; calls dgemm 300"), "gpu\n");
    cr_assert_str_empty(shell("awk -F '  +' '/file size|cpu time|stack|open files/ && !/core/ && "
                              "$2 != $3' /proc/%d/limits",
                              (int)server_number("pid")));
}

/* The library starts a server with all signals blocked, in the program's process group. */
Test(starting, a_signal_for_the_starter_is_not_the_servers)
{
    use_simulator("", "AUTOSTART=off");
    pid_t server = spawn("python3 -c 'import os, signal as s; "
                         "ending = s.SIGINT, s.SIGTERM, s.SIGHUP, s.SIGTSTP; "
                         "s.pthread_sigmask(s.SIG_BLOCK, ending); "
                         "[s.raise_signal(number) for number in ending]; "
                         "os.execvp(\"blasmuxd\", \"d --detach 0 --gpu GPU-00-sim-m%d\".split())'",
                         getpid());
    EVENTUALLY(server_number("pid") == server);
    expect_route(spec_run((struct spec){"dgemm", 9, 9, 9}), "gpu");
    spawned_kill(server);
}

/* As if the job had been suspended just then, and resumed once the server had left its group. */
Test(starting, a_server_that_was_stopped_as_it_started_is_resumed)
{
    use_simulator("", "STREAMS=1");
    shell(
        "mkdir bin lib; cp -P $LIB/libblasmux.so* lib; cp $HELP/calls bin; "
        "printf '#!/bin/sh\\necho $1 >>stops; kill -STOP $$; exec blasmuxd \"$@\"' >bin/blasmuxd; "
        "chmod +x bin/blasmuxd");
    cr_assert_str_eq(shell("timeout 30 bin/calls dgemm 9; cat stops"), "gpu\n--survey\n--detach\n");
}

Test(starting, a_kernel_that_hangs_in_the_start_is_given_up)
{
    use_simulator("fault=hang@0", "TIMEOUT=300ms LOG=error,log");
    expect_route(spec_run((struct spec){"dgemm", 50, 50, 50, 2}), "device_error");
    cr_assert_eq(occurrences(shell("cat log"), "has hung"), 1);
    EVENTUALLY(!server_is_running());
}

/* Listens, and never answers, at one of the server addresses of the test's own simulated GPU. */
static int place_take(int place)
{
    char uuid[UUID_BYTES];
    snprintf(uuid, sizeof uuid, "GPU-00-sim-m%d", getpid());
    int fd = socket_make();
    cr_assert(socket_bind(fd, address_of_server(uuid, place, getenv("BLASMUX_SCOPE"))) == 0 &&
              listen(fd, 8) == 0);
    return fd;
}

Test(starting, a_start_that_never_ends_is_given_up)
{
    use_simulator("", "TIMEOUT=30s");
    int listener = place_take(0);
    pid_t client = spawn("ASAN_OPTIONS=verify_asan_link_order=0 LD_PRELOAD=$HELP/libhasty.so "
                         "calls dgemm 9 >route");
    int peer = -1;
    EVENTUALLY((peer = accept(listener, NULL, NULL)) >= 0);
    struct welcome welcome = {REASON_STARTING};
    for (int error = 0; !error || error == -EAGAIN; clock_nap(100 * MICROSECOND))
        error = message_send(peer, &welcome, sizeof welcome, NULL, 0);
    spawned_must_succeed(client);
    close(listener);
    cr_assert(strcmp(shell("cat route"), "timeout\n") == 0 && !server_is_running());
}

/* The library starts the blasmuxd that lies beside it. */
Test(starting, a_new_server_may_be_silent_for_longer_than_the_timeout)
{
    use_simulator("memory=2M", "TIMEOUT=100ms");
    shell("cp $LIB/libblasmux.so.0 . && printf '#!/bin/sh\\nLD_PRELOAD=%%s exec %%s \"$@\"' "
          "$HELP/libsluggish.so $(command -v blasmuxd) >blasmuxd && chmod +x blasmuxd");
    cr_assert_str_eq(shell("export ASAN_OPTIONS=$ASAN_OPTIONS:verify_asan_link_order=0; "
                           "LD_LIBRARY_PATH=$PWD calls dgemm 9"),
                     "gpu\n");
    EXPECT_TEXT(shell("cat /proc/%d/maps", (int)server_number("pid")), "libsluggish");
}

Test(starting, a_stopped_server_is_replaced_without_a_timeout)
{
    use_simulator("", "TIMEOUT=never");
    pid_t stopped[2];
    for (int i = 0; i < LENGTH(stopped); i++) {
        cr_assert_str_eq(shell("calls dgemm 9"), "gpu\n");
        stopped[i] = (pid_t)server_number("pid");
        cr_assert(stopped[i] > 0 && kill(stopped[i], SIGSTOP) == 0);
    }
    cr_expect_str_eq(shell("calls dgemm 9; calls dgemm 9"), "gpu\ngpu\n");
    for (int i = 0; i < LENGTH(stopped); i++)
        kill(stopped[i], SIGCONT);
    cr_assert_eq(occurrences(shell("blasmux status --json"), "serving"), 3);
    EVENTUALLY(server_number("calls") == 2);
}

Test(starting, a_silent_server_costs_one_process_one_timeout)
{
    use_simulator("", "TIMEOUT=2s");
    int listener = place_take(0);
    cr_assert_str_eq(shell("calls dgemm 9; calls dgemm 9"), "gpu\ngpu\n");
    cr_assert(accept(listener, NULL, NULL) >= 0 && accept(listener, NULL, NULL) < 0);
    close(listener);
    EXPECT_TEXT(shell_expecting(1, "blasmuxd"), "already has a server");
}

/* A client starts at the highest place that is taken, and then wraps around to place 0. */
Test(starting, a_call_outlasts_silent_servers_in_every_place)
{
    use_simulator("memory=2M", "TIMEOUT=100ms");
    int listeners[SERVER_PLACES];
    for (int place = 0; place < SERVER_PLACES; place++)
        listeners[place] = place_take(place);
    pid_t client = spawn("calls dgemm 9 >route");
    int peer = -1;
    EVENTUALLY((peer = accept(listeners[SERVER_PLACES - 2], NULL, NULL)) >= 0);
    clock_nap(500 * MILLISECOND);
    for (int place = 0; place < SERVER_PLACES; place++)
        close(listeners[place]);
    close(peer);
    spawned_must_succeed(client);
    cr_assert_str_eq(shell("cat route"), "gpu\n");
}

Test(starting, a_stopped_server_stays_if_none_may_be_started)
{
    use_simulator("", "AUTOSTART=off");
    pid_t server = spawn("blasmuxd");
    EVENTUALLY(server_number("pid") == server);
    kill(server, SIGSTOP);
    cr_expect_str_eq(shell("calls dgemm 9"), "timeout\n");
    spawned_kill(server);
}

Test(starting, the_starters_hard_limits_keep_nobody_else_off_the_gpu)
{
    use_simulator("", "STREAMS=1");
    cr_assert_str_eq(shell("(ulimit -f 1024; calls dgemm 9; calls dgemm 9); calls dgemm 9; "
                           "(ulimit -f 1024; calls dgemm 9)"),
                     "no_memory\nno_memory\ngpu\ngpu\n");
}
