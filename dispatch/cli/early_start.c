/* Starts the servers ahead of the program, and holds each with an open connection so that it does
 * not exit when idle. This only saves time: a program that finds no server starts one itself. */
#include "cli/early_start.h"

#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/parse.h"
#include "cli/commands.h"
#include "cli/exports.h"
#include "cli/servers.h"
#include "client/connect/gpus.h"
#include "client/connect/retry.h"
#include "client/host/free_memory.h"
#include "client/host/thread.h"

/* How often the connections are checked. If a server has ended, its successor is held instead. */
#define POLL_INTERVAL_NS (500 * MILLISECOND)

/* The program may never make a large call, so the servers started here take at most a quarter of
 * the free memory. */
enum { FREE_MEMORY_DIVISOR = 4 };

static char **environment;
static void (*trouble_callback)(const char *trouble);
static int64_t ranks; /* the program's ranks on this node, as far as can be told */

/* From a launcher's -n option, or from the environment if the command line is no launcher's. A
 * launcher without that option is taken to use every GPU. */
static int64_t ranks_count(char *const *line)
{
    if (!is_launcher(line[0]))
        return max64(settings_get()->job.local_ranks, 1);
    int64_t count = MAX_GPUS;
    for (int i = 1; line[i] && line[i + 1]; i++)
        if (parse_choice(line[i], "-n|--n|-np|--np|--ntasks") >= 0 &&
            parse_count(line[i + 1], &count))
            break;
    return count;
}

/* Returns a mask of the GPUs that `ranks` processes would claim now. A GPU in exclusive mode is
 * left out: it goes to whoever needs it first, which may be the program's own CUDA code. */
static uint64_t gpus_predict(void)
{
    cpu_set_t binding = gpus_binding();
    uint64_t candidates = gpus_candidates(&binding, 0, &(enum reason){0});
    int count = (int)min64(min64(ranks, __builtin_popcountll(candidates)),
                           free_memory_bytes("") / FREE_MEMORY_DIVISOR / SERVER_HOST_BYTES);
    int claims[MAX_GPUS];
    uint64_t chosen = 0;
    for (int i = 0; i < count; i++) {
        claims[i] = socket_make();
        int gpu = gpu_claim(claims[i], candidates);
        chosen |= (uint64_t)(gpus_known()->gpus[gpu].compute_mode == COMPUTE_SHARED) << gpu;
    }
    for (int i = 0; i < count; i++)
        close(claims[i]);
    return chosen;
}

/* Returns the socket that holds the server, or a negative number. */
static int server_hold(int gpu, bool may_start)
{
    struct connect_retry retry = {environment, may_start ? START_EARLY : START_NEVER};
    struct message message = {MESSAGE_HOLD, getpid()};
    int fd = socket_make();
    if (fd >= 0 && (retry_connect(&retry, fd, &gpus_known()->gpus[gpu]) != REASON_NONE ||
                    message_send(fd, &message, sizeof message, NULL, 0) != 0)) {
        close(fd);
        return -1;
    }
    return fd;
}

/* Returns false while the server is still starting. Calls trouble_callback if it has failed to open
 * its GPU. */
static bool start_is_settled(int gpu)
{
    struct found_server server = {0};
    snprintf(server.uuid, sizeof server.uuid, "%s", gpus_known()->gpus[gpu].uuid);
    snprintf(server.scope, sizeof server.scope, "%s", settings_get()->scope);
    bool is_there = server_ask(&server);
    if (is_there && server.status.state == REASON_NO_DEVICE)
        trouble_callback("the server cannot load cuBLAS, or has lost the GPU");
    return !is_there || server.status.state != REASON_STARTING;
}

static bool gpu_is_wanted(void)
{
    return settings_get()->mode != MODE_CPU && !settings_get()->wants_no_gpu;
}

const char *early_survey(char *const *variables)
{
    if (!gpu_is_wanted())
        return NULL;
    gpus_keep_survey();
    if (gpus_survey(variables) != REASON_NONE)
        return "blasmuxd cannot be run";
    return gpus_known()->count ? NULL : gpus_known()->trouble;
}

/* The thread: lists the GPUs, starts their servers, and holds them until the process ends. */
static void *servers_keep(void *unused)
{
    const char *trouble = early_survey(environment);
    if (trouble && trouble_callback)
        trouble_callback(trouble);
    if (trouble)
        return unused;
    uint64_t chosen = gpus_predict();
    int count = gpus_known()->count;
    int holds[MAX_GPUS];
    for (int gpu = 0; gpu < count; gpu++)
        holds[gpu] = chosen >> gpu & 1 ? server_hold(gpu, true) : -1;
    for (bool is_settled = !trouble_callback || !chosen;;) {
        clock_nap(POLL_INTERVAL_NS);
        is_settled = is_settled || start_is_settled(__builtin_ctzll(chosen));
        for (int gpu = 0; gpu < count; gpu++) {
            if (holds[gpu] >= 0 && poll(&(struct pollfd){holds[gpu], POLLRDHUP}, 1, 0) == 0)
                continue;
            if (holds[gpu] >= 0)
                close(holds[gpu]);
            holds[gpu] = chosen >> gpu & 1 ? server_hold(gpu, false) : -1;
        }
    }
}

void early_start(char *const *line, void (*on_trouble)(const char *trouble))
{
    if (!gpu_is_wanted())
        return;
    trouble_callback = on_trouble;
    ranks = ranks_count(line);
    /* The thread gets a copy of the environment, since the main thread goes on to change it. */
    size_t count = 0;
    while (environ[count])
        count++;
    environment =
        memcpy(allocated(calloc(count + 1, sizeof *environ)), environ, count * sizeof *environ);
    host_thread_start(servers_keep, NULL);
}
