/* soak FAULTS SEED: 32 clients and an MPI job make mixed, checked calls while they and their
 * server are killed and stopped at random. It fails on a wrong element, on a hang, and on growth in
 * descriptors, host memory or device memory. It signals only processes that it started.
 * TEST_DEVICE=gpu uses the real GPU. */
#include <dirent.h>
#include <errno.h>
#include <libgen.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "blasmux.h"
#include "protocol/message.h"
#include "tests/programs/soak_job.h"
#include "tests/support/solve.h"

/* The first NEVER_KILLED clients live throughout, so that a leak in them can show. */
enum { CLIENTS = 32, NEVER_KILLED = 4, LARGEST = 260 };
/* Every fourth client has a short MAX_WAIT. A suspension stops eight at once, and the MPI job. */
enum { SHORT_WAIT_EVERY = 4, SUSPENDED = 8 };

#define HANG_NS (120 * SECOND)
#define EQUAL_SOLVES_NS (100 * MILLISECOND)

struct client {
    pid_t pid;
    _Atomic int64_t calls, gpu_calls, finished_on_cpu, busy_calls;
};

static struct shared {
    atomic_bool is_paused;
    _Atomic int paused_clients;
    struct client clients[CLIENTS];
} * shared;

static pid_t server;
static const char *directory = ".";
static char server_path[PATH_MAX], scope[32], uuid[UUID_BYTES];
static unsigned seed;
static bool real;
/* The most at once on one server; the sum over all servers. */
static int64_t most_solves, shared_solves;

static _Noreturn void fail(const char *what, double amount)
{
    printf("soak failed: %s (%.0f)\n", what, amount);
    kill(server, SIGKILL);
    exit(EXIT_FAILURE); /* the clients go with us */
}

static _Noreturn void client_run(struct client *client, unsigned own_seed)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if ((client - shared->clients) % SHORT_WAIT_EVERY == 0) {
        char wait[16];
        snprintf(wait, sizeof wait, "%dus", 50 << random_below(&own_seed, 10));
        setenv("BLASMUX_MAX_WAIT", wait, true);
        setenv("BLASMUX_MODE", "auto", true);
        setenv("BLASMUX_MIN_SIZE", "0", true);
    }
    for (;;) {
        if (shared->is_paused) {
            shared->paused_clients++;
            while (shared->is_paused)
                clock_nap(10 * MILLISECOND);
        }
        struct spec spec = spec_draw(level_3_routines[random_below(&own_seed, LEVEL_3_ROUTINES)],
                                     LARGEST, &own_seed);
        spec.allocate[0] = random_below(&own_seed, 8) ? NULL : blasmux_malloc;
        spec.release = blasmux_free;
        /* Half of the solves are those that other clients make at about this time. */
        unsigned solve_seed = random_below(&own_seed, 2)
                                  ? random_below(&own_seed, 1 << 30)
                                  : (unsigned)(clock_now_ns() / EQUAL_SOLVES_NS);
        struct solve_spec solve = solve_spec_random(
            lapack_routine((int)random_below(&solve_seed, (unsigned)lapack_routine_count())),
            LARGEST / 3, &solve_seed);
        solve.unguarded = true;
        int64_t gpu_calls = blasmux_counter("gpu_calls");
        const char *fault = random_below(&own_seed, 3) ? spec_run(spec) : solve_run(solve);
        if (fault) {
            fprintf(stderr, "%s\n", fault);
            _exit(EXIT_FAILURE);
        }
        bool offloaded = blasmux_counter("gpu_calls") > gpu_calls;
        bool whole = strcmp(blasmux_last_route(), "gpu") == 0;
        client->calls++;
        client->gpu_calls += offloaded;
        client->finished_on_cpu += offloaded && !whole;
        client->busy_calls += strcmp(blasmux_last_route(), "busy") == 0;
        /* While there is no server, calls on the CPU would only starve the next one's start. */
        if (!whole)
            clock_nap(50 * MILLISECOND);
    }
}

static void client_start(struct client *client)
{
    unsigned own_seed = random_below(&seed, 1 << 30);
    pid_t pid = fork();
    if (pid == 0)
        client_run(client, own_seed);
    if (pid < 0)
        fail("cannot fork", errno);
    client->pid = pid;
}

static bool status_ask(struct status *status)
{
    int fd = socket_make();
    bool answered =
        socket_connect(fd, address_of_server(uuid, 0, scope)) == 0 &&
        message_send(fd, &(struct message){MESSAGE_STATUS}, sizeof(struct message), NULL, 0) == 0 &&
        message_receive(fd, status, sizeof *status, NULL, HANG_NS) == 0;
    close(fd);
    return answered && status->state == REASON_NONE;
}

/* Adds the server's counts of solves to ours. Call it before the server is ended. */
static void solves_note(void)
{
    struct status status;
    if (!status_ask(&status))
        fail("the server does not answer", 0);
    most_solves = max64(most_solves, status.most_solves);
    shared_solves += status.shared_solves;
}

static void uuid_learn(void)
{
    static struct survey survey;
    int ends[2];
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0 ||
        posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO) != 0 ||
        posix_spawn(&server, server_path, &actions, NULL, (char *[]){server_path, "--survey", NULL},
                    environ) != 0 ||
        message_receive(ends[0], &survey, sizeof survey, NULL, HANG_NS) != 0 || !survey.count) {
        puts("soak failed: there is no GPU");
        exit(EXIT_FAILURE);
    }
    waitpid(server, NULL, 0);
    posix_spawn_file_actions_destroy(&actions);
    memcpy(uuid, survey.gpus[0].uuid, sizeof uuid);
}

static void server_start(void)
{
    if (posix_spawn(&server, server_path, NULL, NULL, (char *[]){server_path, NULL}, environ) != 0)
        exit(EXIT_FAILURE);
    struct status status;
    for (int64_t end_ns = clock_now_ns() + HANG_NS; !status_ask(&status);
         clock_nap(10 * MILLISECOND))
        if (clock_now_ns() > end_ns)
            fail("the server did not start", 0);
}

static void deaths_check(void)
{
    int status = 0;
    pid_t ended = waitpid(-1, &status, WNOHANG);
    if (job_pooled_calls() < 0)
        fail("a pooled call gave a wrong result", 0);
    for (int i = 0; i < CLIENTS; i++)
        if (ended == shared->clients[i].pid)
            fail("a client gave a wrong result or crashed", status);
    if (ended > 0)
        fail(ended == server ? "the server ended by itself" : "the MPI job ended by itself",
             status);
}

static int64_t gpu_calls_sum(void)
{
    int64_t sum = 0;
    for (int i = 0; i < CLIENTS; i++)
        sum += shared->clients[i].gpu_calls;
    return sum;
}

/* Waits for so many further calls on the GPU, so that the next fault hits a server at work. */
static void offloading_await(int64_t calls)
{
    int64_t goal = gpu_calls_sum() + calls;
    for (int64_t end_ns = clock_now_ns() + HANG_NS; gpu_calls_sum() < goal;
         clock_nap(2 * MILLISECOND)) {
        deaths_check();
        if (clock_now_ns() > end_ns)
            fail("offloading has not resumed", 0);
    }
}

/* A job is ended only once it has shown that it does not hang. */
static void job_finish(void)
{
    job_suspend(false);
    int64_t goal = job_pooled_calls() + 2;
    for (int64_t end_ns = clock_now_ns() + HANG_NS; job_pooled_calls() < goal;
         clock_nap(10 * MILLISECOND)) {
        deaths_check();
        if (clock_now_ns() > end_ns)
            fail("pooling has not resumed", 0);
    }
    job_end();
}

static void clients_resume(void)
{
    for (int i = 0; i < CLIENTS; i++)
        kill(shared->clients[i].pid, SIGCONT);
}

static void fault_inject(bool spare_server)
{
    static int64_t stopped_until_ns;
    unsigned kind = random_below(&seed, 16) + (spare_server ? 3 : 0);
    struct client *victim =
        &shared->clients[NEVER_KILLED + random_below(&seed, CLIENTS - NEVER_KILLED)];
    /* Half of the stops outlast the timeout. */
    int64_t stop_ns = random_below(&seed, real ? 4000 : 1000) * MILLISECOND;
    if (kind < 2) {
        solves_note();
        kill(server, kind ? SIGKILL : SIGTERM);
        clients_resume();
        waitpid(server, NULL, 0);
        server_start();
    } else if (kind == 2) {
        kill(server, SIGSTOP);
        clock_nap(stop_ns);
        kill(server, SIGCONT);
    } else if (kind < 10 && clock_now_ns() > stopped_until_ns) {
        clients_resume();
        bool many = kind < 5;
        for (int i = 0; i < (many ? SUSPENDED : 1); i++)
            kill(shared->clients[(victim - shared->clients + i) % CLIENTS].pid, SIGSTOP);
        job_suspend(many);
        stopped_until_ns = clock_now_ns() + stop_ns;
    } else if (kind == 10 && random_below(&seed, 8) == 0) {
        job_finish();
        job_start(directory, random_below(&seed, 1 << 20));
    } else {
        kill(victim->pid, SIGKILL);
        waitpid(victim->pid, NULL, 0);
        client_start(victim);
    }
    offloading_await(4 + random_below(&seed, 16));
}

struct usage {
    double descriptors, private_kib;
};

static struct usage usage_of(pid_t pid)
{
    struct usage usage = {0};
    char text[256];
    snprintf(text, sizeof text, "/proc/%d/fd", pid);
    DIR *listing = opendir(text);
    snprintf(text, sizeof text, "/proc/%d/status", pid);
    FILE *file = fopen(text, "re");
    if (!listing || !file)
        fail("cannot look at a process", pid);
    while (readdir(listing))
        usage.descriptors++;
    while (fgets(text, sizeof text, file))
        if (strncmp(text, "RssAnon:", strlen("RssAnon:")) == 0)
            usage.private_kib = strtod(text + strlen("RssAnon:"), NULL);
    closedir(listing);
    fclose(file);
    return usage;
}

/* Pauses the clients and measures their usage. Every client must finish its call, and the server
 * must then hold no device memory. The last usage is the server's, without its clients' sockets. */
static void usages_measure(struct usage usages[NEVER_KILLED + 1])
{
    shared->paused_clients = 0;
    shared->is_paused = true;
    clients_resume();
    job_finish();
    struct status status = {0};
    for (int64_t end_ns = clock_now_ns() + HANG_NS;
         shared->paused_clients < CLIENTS || !status_ask(&status) || status.device_bytes ||
         status.region_bytes || status.channels > CLIENTS;
         clock_nap(50 * MILLISECOND)) {
        deaths_check();
        if (clock_now_ns() > end_ns)
            fail(shared->paused_clients < CLIENTS ? "a client hangs"
                                                  : "the server still holds memory",
                 (double)status.device_bytes);
    }
    clock_nap(100 * MILLISECOND);
    for (int i = 0; i <= NEVER_KILLED; i++)
        usages[i] = usage_of(i < NEVER_KILLED ? shared->clients[i].pid : server);
    usages[NEVER_KILLED].descriptors -= (double)status.channels;
    shared->is_paused = false;
}

static void stage_run(long faults, bool spare_server, int64_t calls_each, struct usage *usages)
{
    job_start(directory, random_below(&seed, 1 << 20));
    for (long i = 0; i < faults; i++)
        fault_inject(spare_server);
    clients_resume();
    job_suspend(false);
    offloading_await(calls_each * CLIENTS);
    usages_measure(usages);
}

static void growth_check(const struct usage *before, const struct usage *after, const char *who)
{
    /* A client holds one socket or none; a heap's high-water mark wanders a little. */
    enum { SLACK_KIB = 24 * 1024 };
    printf("%s: %.0f descriptors, then %.0f; %.0f KiB, then %.0f\n", who, before->descriptors,
           after->descriptors, before->private_kib, after->private_kib);
    if (after->descriptors > before->descriptors + 1)
        fail("descriptors have grown", after->descriptors - before->descriptors);
    if (after->private_kib > before->private_kib + SLACK_KIB)
        fail("host memory has grown", after->private_kib - before->private_kib);
}

static void environment_set(void)
{
    static char self[PATH_MAX];
    if (realpath("/proc/self/exe", self))
        directory = dirname(self);
    snprintf(server_path, sizeof server_path, "%s/../bin/blasmuxd", directory);
    const char *device = getenv("TEST_DEVICE");
    real = device && strcmp(device, "gpu") == 0;
    snprintf(scope, sizeof scope, "soak-%d", getpid());
    const char *const settings[][2] = {{"BLASMUX_SCOPE", scope},
                                       {"BLASMUX_DEVICE", real ? "0" : "sim"},
                                       {"BLASMUX_SIM", "memory=16G"},
                                       {"BLASMUX_MODE", "gpu"},
                                       {"BLASMUX_AUTOSTART", "off"},
                                       {"BLASMUX_TIMEOUT", real ? "2s" : "500ms"},
                                       {"BLASMUX_GPU_MEMORY", "8M"},
                                       {"BLASMUX_PINNED_MEMORY", "128M"},
                                       {"BLASMUX_LOG", "off"},
                                       {"BLASMUX_IDLE_EXIT", "5min"},
                                       {"OPENBLAS_NUM_THREADS", "1"},
                                       {"BLASMUX_STREAMS", "4"},
                                       {"MALLOC_MMAP_THRESHOLD_", "65536"}};
    for (int i = 0; i < LENGTH(settings); i++)
        setenv(settings[i][0], settings[i][1], true);
}

int main(int argc, char **argv)
{
    long faults = argc == 3 ? strtol(argv[1], NULL, 10) : 0;
    shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (faults < 8 || shared == MAP_FAILED) {
        fputs("usage: soak FAULTS SEED, with at least 8 faults\n", stderr);
        return 2;
    }
    seed = (unsigned)strtol(argv[2], NULL, 10);
    environment_set();
    uuid_learn();
    server_start();
    for (int i = 0; i < CLIENTS; i++)
        client_start(&shared->clients[i]);
    /* One server lasts through the final quarter, after enough calls to load all its kernels. */
    struct usage early[NEVER_KILLED + 1];
    struct usage late[NEVER_KILLED + 1];
    struct usage last[NEVER_KILLED + 1];
    stage_run(0, false, 60, early);
    stage_run(faults - faults / 4, false, real ? 600 : 60, late);
    stage_run(faults / 4, true, 0, last);

    for (int i = 0; i <= NEVER_KILLED; i++)
        growth_check(i < NEVER_KILLED ? &early[i] : &late[i], &last[i],
                     i < NEVER_KILLED ? "a client" : "the server");
    int64_t calls = 0;
    int64_t finished_on_cpu = 0;
    int64_t busy_calls = 0;
    for (struct client *client = shared->clients; client < shared->clients + CLIENTS; client++) {
        calls += client->calls;
        finished_on_cpu += client->finished_on_cpu;
        busy_calls += client->busy_calls;
        kill(client->pid, SIGKILL);
    }
    if (!busy_calls)
        fail("no call met its MAX_WAIT", 0);
    solves_note();
    if (most_solves < 2 || !shared_solves)
        fail("no solves ran at once, or none was shared", (double)most_solves);
    kill(server, SIGTERM);
    while (wait(NULL) > 0)
        continue;
    printf("soak passed: %ld faults; %ld checked calls, %ld on the device, %ld of those finished "
           "by the CPU; %ld would not wait; %ld pooled calls; up to %ld solves at once, and %ld "
           "shared\n",
           faults, (long)calls, (long)gpu_calls_sum(), (long)finished_on_cpu, (long)busy_calls,
           (long)job_pooled_calls(), (long)most_solves, (long)shared_solves);
    return EXIT_SUCCESS;
}
