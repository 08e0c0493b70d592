/* interleave SCENE client|server VISITS: stops one side at each of its accesses to shared memory in
 * turn. It checks the result of that call and of the next, and that offloading resumes. The first
 * call is then repeated without a stop, and must give the same bits.
 *
 * Trials without a stop first list the sites: the places in the code that make such accesses. Each
 * site then gets a trial for each action, at its first visit and at up to VISITS - 1 later ones.
 * Every trial is a new client process. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/sizes.h"
#include "blasmux.h"
#include "tests/interleave/control.h"
#include "tests/interleave/rival.h"
#include "tests/programs/lone_grid.h"
#include "tests/support/solve.h"

enum { HANG_S = 120, LISTINGS = 3 };

static const struct scene {
    const char *name;
    struct spec spec;
    bool uses_table; /* the call is made in auto mode, through the job's table */
    bool gives_up;   /* the server is held, and the call does not wait for it */
    bool is_pooled;  /* a pooled call, which is planned again because of the rival */
} scenes[] = {
    {"express", {"dgemm", 64, 64, 64, 2}},
    {"tiled", {"dtrsm", 300, 300, .allocate = {blasmux_malloc}, .release = blasmux_free}},
    {"lapack", {"dgesv", 40, 40}},
    {"abandoned", {"dgemm", 128, 128, 128}, true, true},
    {"settled", {"dgemm", 64, 64, 64}, true},
    {"pooled", {"dtrsm", 256, 256}, .is_pooled = true},
};

/* A trial's exit status is STATUS_ROUTE plus an index into this table. It names the failure that
 * the first call recovered from, or else that call's route. */
static const char *const routes[] = {"gpu",         "busy",      "timeout", "reclaimed",
                                     "server_died", "replanned", "other"};
enum { STATUS_ROUTE = 10 };

static struct control *control;
static const struct scene *scene;
static struct problem first, next, small;

/* What the client and the server have logged since the trial's first call began. */
static const char *log_read(void)
{
    static char log[4096];
    int fd = open("log", O_RDONLY);
    log[max64(read(fd, log, sizeof log - 1), 0)] = '\0';
    close(fd);
    return log;
}

static void must_be_right(const char *fault)
{
    if (fault) {
        printf("%s%s\n", log_read(), fault);
        exit(EXIT_FAILURE);
    }
}

static void offloading_await(void)
{
    for (;; clock_nap(5 * MILLISECOND)) {
        problem_call(&small);
        must_be_right(problem_check(&small));
        if (strcmp(blasmux_last_route(), "gpu") == 0)
            return;
    }
}

static void first_make(void)
{
    if (scene->is_pooled)
        lone_grid_solve(&first, NULL);
    else
        problem_call(&first);
}

/* While the file `load` exists the simulated device is slow. That keeps an abandoned kernel running
 * until the next call is packed. */
static void first_call(void)
{
    if (scene->uses_table) {
        /* New elements: a call equal to an earlier trial's would just follow its entry in the
         * table. */
        struct spec spec = scene->spec;
        spec.seed = (unsigned)clock_now_ns();
        problem_make(&first, spec);
        blasmux_set_mode(BLASMUX_MODE_AUTO);
    }
    if (scene->gives_up)
        close(creat("load", 0600));
    control->server_is_held = scene->gives_up;
    unlink("log");
    control->armed = true;
    if (solve_is_known(scene->spec.routine))
        must_be_right(
            solve_run((struct solve_spec){scene->spec.routine, scene->spec.m, scene->spec.n}));
    else
        first_make();
    control->server_is_held = false;
    control->calls_ended++;
    unlink("load");
    blasmux_set_mode(BLASMUX_MODE_DEFAULT);
}

static void first_repeat(void)
{
    unsigned long digest = problem_digest(&first);
    blasmux_set_mode(scene->uses_table ? BLASMUX_MODE_AUTO : BLASMUX_MODE_DEFAULT);
    first_make();
    must_be_right(problem_digest(&first) == digest ? NULL : "an equal call has other bits");
}

static int route_find(void)
{
    const char *fault = strstr(log_read(), "again after ");
    const char *name = fault                                 ? fault + strlen("again after ")
                       : strstr(log_read(), "planned again") ? "replanned"
                                                             : blasmux_last_route();
    int route = 0;
    while (route < LENGTH(routes) - 1 && strncmp(routes[route], name, strlen(routes[route])) != 0)
        route++;
    return route;
}

static _Noreturn void client_run(void)
{
    alarm(HANG_S);
    /* A warm-up call would count this client as active, which shrinks the server's memory offer and
     * so the pooled call's first plan. */
    if (scene->is_pooled)
        rival_start(control);
    else
        offloading_await();
    first_call();
    if (scene->is_pooled)
        rival_end(control);
    int route = route_find();
    problem_call(&next);
    control->armed = false;
    control->calls_ended++;
    offloading_await();
    /* Checked last, so that a late write by the device is noticed. */
    must_be_right(first.expected ? problem_check(&first) : NULL);
    must_be_right(problem_check(&next));
    if (first.expected)
        first_repeat();
    _exit(STATUS_ROUTE + route);
}

/* Returns the index of the first call's route, or -1 if the client was to die and did. */
static int trial_run(void)
{
    pid_t client = fork();
    if (client == 0)
        client_run();
    int status = 0;
    waitpid(client, &status, 0);
    control->armed = control->server_is_held = false;
    unlink("load");
    if (WIFEXITED(status) && WEXITSTATUS(status) >= STATUS_ROUTE)
        return WEXITSTATUS(status) - STATUS_ROUTE;
    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL && control->party == PARTY_CLIENT &&
        control->action == ACTION_DIE)
        return -1;
    printf("interleave failed: scene %s, offset %#x, action %d: the client %s\n", scene->name,
           control->offset, (int)control->action,
           WIFEXITED(status)             ? "got a wrong result"
           : WTERMSIG(status) == SIGALRM ? "hung"
                                         : "crashed");
    exit(EXIT_FAILURE);
}

struct tally {
    int sites, stops, routes[LENGTH(routes)];
};

/* Runs a site's trials. The visits at which they stop are spread evenly from the first to the
 * last. */
static void site_try(const struct site *site, int most_visits, struct tally *tally)
{
    int64_t visits = divide_up(site->visits, LISTINGS);
    int64_t count = min64(visits, most_visits);
    int stops = tally->stops;
    control->offset = site->offset;
    for (int64_t i = 0; i < count * ACTION_COUNT; i++) {
        control->action = (enum action)(i % ACTION_COUNT);
        control->visits_left = (int32_t)(1 + i / ACTION_COUNT * (visits - 1) / max64(count - 1, 1));
        int route = trial_run();
        tally->stops += control->visits_left <= 0;
        if (route >= 0 && control->visits_left <= 0)
            tally->routes[route]++;
    }
    tally->sites += tally->stops > stops;
}

int main(int argc, char **argv)
{
    for (int i = 0; argc == 4 && i < LENGTH(scenes); i++)
        scene = strcmp(scenes[i].name, argv[1]) == 0 ? &scenes[i] : scene;
    const char *path = getenv("INTERLEAVE_CONTROL");
    if (!scene || !path)
        return 2;
    control =
        mmap(NULL, sizeof *control, PROT_READ | PROT_WRITE, MAP_SHARED, open(path, O_RDWR), 0);
    control->party = strcmp(argv[2], "server") == 0 ? PARTY_SERVER : PARTY_CLIENT;
    if (!solve_is_known(scene->spec.routine))
        problem_make(&first, scene->spec);
    /* The next call's uploads use the part of staging to which the first call's result is
     * written. */
    problem_make(&next, (struct spec){"dgemm", 64, 64, 4096, .trans_b = 'T'});
    problem_make(&small, (struct spec){"dgemm", 8, 8, 8});
    offloading_await();
    for (int i = 0; i < LISTINGS; i++)
        trial_run();
    struct tally tally = {0};
    for (int i = 0; i < MAX_SITES; i++)
        if (control->sites[control->party][i].offset)
            site_try(&control->sites[control->party][i], (int)strtol(argv[3], NULL, 10), &tally);
    printf("%s, %s: %d places, %d stops;", scene->name, argv[2], tally.sites, tally.stops);
    for (int i = 0; i < LENGTH(routes); i++)
        if (tally.routes[i])
            printf(" %s %d", routes[i], tally.routes[i]);
    putchar('\n');
    return EXIT_SUCCESS;
}
