/* Among many clients, none is stalled or starved, and those that are refused are told why. */
#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "protocol/message.h"
#include "tests/support/fixture.h"

SUITE(crowds);

/* An answer also shows that the server has finished accepting. */
static bool peer_is_answered(int fd)
{
    struct message question = {MESSAGE_STATUS, getpid()};
    struct status answer;
    return message_send(fd, &question, sizeof question, NULL, 0) == 0 &&
           message_receive(fd, &answer, sizeof answer, NULL, 60 * SECOND) == 0;
}

/* Fills a server's table of peers, or its descriptors. */
static void full_server_try(const char *limit, int peers)
{
    limits_lift();
    use_simulator("", "STREAMS=1");
    pid_t server = spawn("bash -c '%s; exec blasmuxd'", limit);
    /* A server that is starting holds descriptors which it will free. */
    EVENTUALLY(strstr(shell("blasmux status --json; true"), "serving"));
    char uuid[UUID_BYTES];
    snprintf(uuid, sizeof uuid, "GPU-00-sim-m%d", getpid());
    struct address address = address_of_server(uuid, 0, getenv("BLASMUX_SCOPE"));
    int first = -1;
    for (int i = 0; i < peers; i++) {
        int fd = socket_make();
        EVENTUALLY(socket_connect(fd, address) == 0);
        first = i ? first : fd;
    }
    cr_expect_eq(occurrences(shell("for i in $(seq 20); do calls dgemm 9 & done; wait"), "limit\n"),
                 20);
    EXPECT_TEXT(shell("blasmux status --json; true"), "\"limit\"");

    /* In one turn of its loop the server sees one peer leave and another arrive. The new peer must
     * get the freed slot. */
    cr_assert(peer_is_answered(first));
    kill(server, SIGSTOP);
    cr_assert_eq(waitpid(server, NULL, WUNTRACED), server);
    close(first);
    int successor = socket_make();
    cr_assert_eq(socket_connect(successor, address), 0);
    kill(server, SIGCONT);
    cr_expect(peer_is_answered(successor));
    close(successor);
    cr_expect_str_eq(shell("calls dgemm 9"), "gpu\n");
    spawned_kill(server);
}

Test(crowds, past_the_last_peer_the_reason_is_limit)
{
    full_server_try("true", 700);
}

Test(crowds, past_the_last_descriptor_the_reason_is_limit)
{
    full_server_try("ulimit -n 40", 50);
}

/* Each LU needs most of the device, so one runs and the rest are queued. */
Test(crowds, a_suspended_job_gets_no_more_of_the_device)
{
    enum { RANKS = 6 };
    use_simulator("f64=100", "GPU_MEMORY=2M TIMEOUT=3s");
    pid_t ranks[RANKS];
    for (int i = 0; i < RANKS; i++)
        ranks[i] = spawn("calls --forever dgetrf 400 >/dev/null");
    EVENTUALLY(server_number("active") == RANKS && server_number("calls") > 0);
    for (int i = 0; i < RANKS; i++)
        kill(ranks[i], SIGSTOP);
    double uploaded = server_number("upload_bytes");
    cr_expect_str_eq(shell("calls dgetrf 400"), "gpu\n");
    /* Three matrices at most: ours, that of the call under way, and perhaps the next call's. */
    cr_expect_leq(server_number("upload_bytes") - uploaded, 3.1 * 400 * 400 * 8);
    EVENTUALLY(server_number("active") == 0);
    for (int i = 0; i < RANKS; i++) {
        kill(ranks[i], SIGTERM);
        kill(ranks[i], SIGCONT);
        spawned_must_succeed(ranks[i]);
    }
}

enum { THREADS = 12, CALLS = 15 };

static _Atomic int finished_calls, most_overtakes;

/* Records the most calls of other threads that end during one call of this thread. */
static void *calls_make(void *unused)
{
    struct problem problem;
    problem_make(&problem, (struct spec){"dgemm", 100, 100, 100});
    for (int i = 0; i < CALLS; i++) {
        int before = finished_calls;
        problem_call(&problem);
        int overtakes = finished_calls++ - before;
        most_overtakes = overtakes > most_overtakes ? overtakes : most_overtakes;
    }
    expect_route(problem_check(&problem), "gpu");
    problem_free(&problem);
    return unused;
}

/* There is staging for two channels. A thread that tries to open a third is refused, and so queues
 * twice. */
Test(crowds, threads_get_a_channel_in_turn)
{
    use_simulator("f64=100", "PINNED_MEMORY=4M");
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        cr_assert_eq(pthread_create(&threads[i], NULL, calls_make, NULL), 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    cr_assert_eq(blasmux_counter("gpu_calls"), THREADS * CALLS);
    cr_assert_leq(most_overtakes, 4 * THREADS);
}

static void thread_hold(int signal_number)
{
    (void)signal_number;
    for (;;)
        pause();
}

static void *call_make(void *spec)
{
    spec_run(*(const struct spec *)spec);
    return NULL;
}

Test(crowds, a_thread_that_never_takes_its_turn_is_passed)
{
    use_simulator("f64=100", "PINNED_MEMORY=4M TIMEOUT=1s LOG=info,log");
    pid_t other = spawn("calls --hold dgemm 9 >/dev/null");
    EVENTUALLY(server_number("calls") == 1);
    signal(SIGUSR1, thread_hold);
    pthread_t holder;
    pthread_t held;
    struct spec large = {"dgemm", 500, 500, 500};
    struct spec tiny = {"dgemm", 9, 9, 9};
    cr_assert_eq(pthread_create(&holder, NULL, call_make, &large), 0);
    EVENTUALLY(server_number("flops") > 1e6);
    cr_assert_eq(pthread_create(&held, NULL, call_make, &tiny), 0);
    EVENTUALLY(strstr(shell("cat log"), reason_rows[REASON_LIMIT].meaning));
    usleep(100000);
    pthread_kill(held, SIGUSR1);
    expect_route(spec_run(tiny), "gpu");
    pthread_join(holder, NULL);
    spawned_kill(other);
}

/* The LU lasts four timeouts. The second product does not fit beside the LU and the first product's
 * cached device memory, so the server has to free that. */
Test(crowds, freeing_device_memory_does_not_stop_the_heartbeat)
{
    use_simulator("f64=10", "GPU_MEMORY=4M TIMEOUT=1s");
    pid_t solver = spawn("calls dgetrf 400 >route");
    EVENTUALLY(server_number("flops") > 0);
    expect_route(spec_run((struct spec){"sgemm", 580, 580, 1}), "gpu");
    expect_route(spec_run((struct spec){"sgemm", 680, 680, 1}), "gpu");
    spawned_must_succeed(solver);
    cr_assert_str_eq(shell("cat route"), "gpu\n");
}

Test(crowds, a_client_that_leaves_beside_a_long_kernel_delays_no_newcomer)
{
    use_simulator("f64=10", "AUTOSTART=off");
    pid_t server = spawn("blasmuxd");
    EVENTUALLY(server_number("pid") == server);
    pid_t solver = spawn("calls dgetrf 600 >/dev/null");
    EVENTUALLY(server_number("flops") > 0);
    /* Only double precision is slow. When the second client comes, the first one's channel has
     * waited over a second to be unpinned. */
    cr_assert_str_eq(shell("calls sgetrf 9; sleep 1.2; calls sgetrf 9"), "gpu\ngpu\n");
    cr_expect_eq(server_number("calls"), 2, "the long call should not have ended");
    spawned_kill(solver);
    spawned_kill(server);
}
