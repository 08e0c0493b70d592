/* blasmuxd: reads the command line, takes the server's address, and starts its threads. */
#include <errno.h>
#include <getopt.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>

#include "base/clock.h"
#include "base/log.h"
#include "blasmux.h"
#include "server/engine.h"
#include "server/inheritance.h"
#include "server/job_end.h"
#include "server/listener.h"
#include "server/nvidia/places.h"
#include "server/nvidia/report.h"
#include "server/server.h"
#include "server/shared_memory.h"
#include "server/topology/job_cores.h"
#include "server/topology/survey_share.h"
#include "server/topology/topology.h"

enum { EXIT_USAGE = 2 };

static const char usage[] =
    "Usage: blasmuxd [--gpu INDEX|UUID] [--scope NAME]\n"
    "Serve one GPU to this user's blasmux programs. Programs start a server themselves;\n"
    "run one by hand to keep it warm or to see its messages.\n\n"
    "  --gpu G       the GPU; by default the first that BLASMUX_DEVICE allows\n"
    "  --scope NAME  the same as BLASMUX_SCOPE\n"
    "  --help, --version\n\n"
    "`blasmux config` lists the settings. Exit status: 0 after a stop, 1 if the GPU cannot be\n"
    "served, 2 for a wrong command line.\n";

struct server_options {
    const char *gpu;
    int place;
    bool detach, survey, libraries, hidden, early;
};

static struct server_options options_read(int argc, char **argv)
{
    /* The help leaves out five options that only blasmux itself passes:
     *   --survey        writes a struct survey to standard output
     *   --detach PLACE  serves at that one of the SERVER_PLACES addresses, needs a whole UUID in
     *                   --gpu, and closes standard output once the address is taken
     *   --hidden        says that the caller's CUDA_VISIBLE_DEVICES leaves that GPU out
     *   --early         says that `blasmux run` asks, ahead of its program
     *   --libraries     writes where cuBLAS and cuSOLVER are found, for `blasmux doctor` */
    static const struct option known[] = {
        {"gpu", required_argument, NULL, 'g'},    {"scope", required_argument, NULL, 's'},
        {"detach", required_argument, NULL, 'd'}, {"survey", no_argument, NULL, 'u'},
        {"libraries", no_argument, NULL, 'l'},    {"hidden", no_argument, NULL, 'i'},
        {"help", no_argument, NULL, 'h'},         {"version", no_argument, NULL, 'v'},
        {"early", no_argument, NULL, 'e'},        {0}};
    struct server_options options = {0};
    for (int letter; (letter = getopt_long(argc, argv, "h", known, NULL)) != -1;) {
        if (letter == 'h' || letter == 'v') {
            fputs(letter == 'h' ? usage : "blasmuxd " BLASMUX_VERSION "\n", stdout);
            exit(EXIT_SUCCESS);
        }
        if (letter == '?')
            exit(EXIT_USAGE);
        if (letter == 's')
            setenv("BLASMUX_SCOPE", optarg, true);
        options.gpu = letter == 'g' ? optarg : options.gpu;
        options.place = letter == 'd' ? (int)strtol(optarg, NULL, 10) : options.place;
        options.detach |= letter == 'd';
        options.survey |= letter == 'u';
        options.libraries |= letter == 'l';
        options.hidden |= letter == 'i';
        options.early |= letter == 'e';
    }
    if (optind < argc) {
        fputs(usage, stderr);
        exit(EXIT_USAGE);
    }
    return options;
}

/* Leader election: of the servers that start together, only one can bind the address. Returns the
 * listening socket, or -errno. */
static int listener_open(const char *uuid, int place, bool by_hand)
{
    const char *scope = server.settings->scope;
    int fd = socket_make();
    int error = fd < 0 ? fd : 0;
    /* Clients use the last place that is taken, so a server started by hand would get none if a
     * later place has a server. */
    for (int later = place + 1; by_hand && later < SERVER_PLACES && !error; later++)
        error = socket_connect(fd, address_of_server(uuid, later, scope)) == -ECONNREFUSED
                    ? 0
                    : -EADDRINUSE;
    error = error ? error : socket_bind(fd, address_of_server(uuid, place, scope));
    if (!error && listen(fd, SOMAXCONN) != 0)
        error = -errno;
    if (error == -EADDRINUSE)
        log_write(by_hand ? LOG_ERROR : LOG_DEBUG, "%s already has a server in scope \"%s\"", uuid,
                  scope);
    else if (error)
        log_write(LOG_ERROR, "cannot listen: %s", strerror(-error));
    return error ? error : fd;
}

static int signals_open(void)
{
    sigset_t ending;
    sigemptyset(&ending);
    sigaddset(&ending, SIGTERM);
    sigaddset(&ending, SIGINT);
    sigaddset(&ending, SIGHUP);
    sigprocmask(SIG_BLOCK, &ending, NULL);
    return signalfd(-1, &ending, SFD_CLOEXEC);
}

static int serve(struct server_options options)
{
    int signals = signals_open();
    /* A server that the library launched binds its address first, so that those which lose the
     * election never load the driver. */
    int listener = -1;
    if (options.detach) {
        snprintf(server.gpu.uuid, sizeof server.gpu.uuid, "%s", options.gpu ? options.gpu : "");
        listener = listener_open(server.gpu.uuid, options.place, false);
        dup2(STDERR_FILENO, STDOUT_FILENO);
    } else if (topology_find(options.gpu, &server.gpu)) {
        listener = listener_open(server.gpu.uuid, 0, true);
    }
    if (listener < 0)
        return EXIT_FAILURE;
    server.is_early = options.early;
    server.started_ns = clock_now_ns();
    server.listener_wakeup = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (signals < 0 || server.listener_wakeup < 0 || chdir("/") != 0 || status_page_create() != 0 ||
        engine_start() != 0 || job_end_watch(!options.detach) != 0) {
        log_write(LOG_ERROR, "cannot start: out of descriptors, memory or threads");
        return EXIT_FAILURE;
    }
    bool stays = !options.detach && !server.settings->origin[SETTING_IDLE_EXIT];
    return listener_run(listener, signals, stays ? FOREVER : server.settings->idle_exit_ns,
                        !options.detach);
}

int main(int argc, char **argv)
{
    struct server_options options = options_read(argc, argv);
    bool for_library = options.detach || options.survey || options.libraries;
    inheritance_drop(for_library);
    environment_prepare();
    if (options.hidden && options.gpu)
        setenv("CUDA_VISIBLE_DEVICES", options.gpu, true);
    if (for_library)
        settings_suppress_warnings();
    server.settings = settings_get();
    job_cores_enter();
    places_init();
    /* Other threads may be inside the driver, so no exit handler may run. */
    _exit(options.survey      ? survey_serve(options.early)
          : options.libraries ? libraries_report()
                              : serve(options));
}
