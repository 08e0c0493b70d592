/* Makes calls, checks their results, and prints where each thread's last call ran.
 *
 *   calls [OPTION...] ROUTINE ORDER
 *
 * ROUTINE is a name such as dgemm, `any` for random level-3 routines, or `mixed` to add LAPACK's. A
 * named level-3 routine repeats one call on square matrices, unless --vary or --fresh is given.
 *
 *   --count N, --forever   how many calls each thread makes; 1 by default
 *   --threads N, --seed N  the number of threads, and the seed of the random numbers
 *   --vary                 random flags, and random dimensions up to ORDER (half that in LAPACK)
 *   --fresh                new elements for each call of a named level-3 routine
 *   --right                that routine has A on the right
 *   --hash                 also print a hash of that routine's result
 *   --flaw N               give LAPACK's matrices this enum flaw; not with --vary
 *   --each                 print where every call ran
 *   --pause MS             sleep after each call
 *   --until ROUTE          stop after the first call whose blasmux_last_route is ROUTE
 *   --hold                 before exiting, wait for a file called `release`
 *
 * SIGTERM ends the program normally, after the current calls. A wrong result gives status 1. */
#include <getopt.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "blasmux.h"
#include "tests/support/solve.h"

enum { MAX_THREADS = 256, SMALL_STACK_BYTES = 256 << 10 };

static long count = 1, threads = 1, first_seed = 1, flaw, pause_ms, size;
static int vary, fresh, right, hold, hash, each, forever;
static const char *routine, *until;
static atomic_bool ending;
static pthread_barrier_t start;

static void end_note(int signal_number)
{
    ending = signal_number;
}

static void must_be_right(const char *fault)
{
    if (fault) {
        fprintf(stderr, "%s\n", fault);
        exit(EXIT_FAILURE);
    }
}

static void call_draw(unsigned *seed)
{
    const char *name = routine;
    if (strcmp(routine, "mixed") == 0 && random_below(seed, 4) == 0)
        name = lapack_routine((int)random_below(seed, (unsigned)lapack_routine_count()));
    else if (strcmp(routine, "mixed") == 0 || strcmp(routine, "any") == 0)
        name = level_3_routines[random_below(seed, LEVEL_3_ROUTINES)];
    if (solve_is_known(name))
        must_be_right(solve_run(
            vary ? solve_spec_random(name, (int)size / 2, seed)
                 : (struct solve_spec){name, (int)size, (int)size, .flaw = (enum flaw)flaw}));
    else
        must_be_right(spec_run(spec_draw(name, (int)size, seed)));
}

static void problem_prepare(struct problem *problem, unsigned seed)
{
    problem_make(problem, (struct spec){routine, (int)size, (int)size, (int)size, 0.5, 1.25,
                                        .side = right ? 'R' : 0, .padding = 1, .seed = seed});
}

static void route_print(const struct problem *problem)
{
    printf(hash ? "%s %lx\n" : "%s\n", blasmux_last_route(),
           problem && hash ? problem_digest(problem) : 0);
}

static void *thread_run(void *argument)
{
    unsigned seed = *(const unsigned *)argument;
    struct problem own;
    struct problem *problem = NULL;
    for (int i = 0; i < LEVEL_3_ROUTINES && !vary; i++)
        problem = strcmp(routine, level_3_routines[i]) == 0 ? &own : problem;
    if (problem)
        problem_prepare(problem, fresh ? seed << 16 : 0);
    pthread_barrier_wait(&start);
    for (long i = 0; (forever || i < count) && !ending; i++) {
        if (problem && fresh && i) {
            problem_free(problem);
            problem_prepare(problem, (seed << 16) + (unsigned)i);
        }
        if (problem) {
            problem_call(problem);
            must_be_right(problem_check(problem));
        } else {
            call_draw(&seed);
        }
        if (each)
            route_print(problem);
        if (until && strcmp(blasmux_last_route(), until) == 0)
            break;
        if (pause_ms)
            usleep((useconds_t)(1000 * pause_ms));
    }
    if (!each)
        route_print(problem);
    if (problem)
        problem_free(problem);
    return NULL;
}

static void options_read(int argc, char **argv)
{
    static const struct option known[] = {
        {"count", required_argument, NULL, 'c'}, {"threads", required_argument, NULL, 't'},
        {"seed", required_argument, NULL, 's'},  {"flaw", required_argument, NULL, 'f'},
        {"until", required_argument, NULL, 'u'}, {"vary", no_argument, &vary, 1},
        {"hold", no_argument, &hold, 1},         {"hash", no_argument, &hash, 1},
        {"forever", no_argument, &forever, 1},   {"fresh", no_argument, &fresh, 1},
        {"right", no_argument, &right, 1},       {"each", no_argument, &each, 1},
        {"pause", required_argument, NULL, 'p'}, {0}};
    for (int letter; (letter = getopt_long(argc, argv, "", known, NULL)) != -1;) {
        if (letter == '?')
            exit(2);
        if (letter == 'u')
            until = optarg;
        else if (letter)
            *(letter == 'c'   ? &count
              : letter == 't' ? &threads
              : letter == 'f' ? &flaw
              : letter == 'p' ? &pause_ms
                              : &first_seed) = strtol(optarg, NULL, 10);
    }
    if (argc - optind != 2 || threads < 1 || threads > MAX_THREADS)
        exit(2);
    routine = argv[optind];
    size = strtol(argv[optind + 1], NULL, 10);
}

int main(int argc, char **argv)
{
    options_read(argc, argv);
    sigaction(SIGTERM, &(struct sigaction){.sa_handler = end_note}, NULL);
    pthread_t ids[MAX_THREADS];
    unsigned seeds[MAX_THREADS];
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, SMALL_STACK_BYTES);
    pthread_barrier_init(&start, NULL, (unsigned)threads);
    const long others = threads - 1;
    for (long i = 0; i <= others; i++) {
        seeds[i] = (unsigned)(first_seed * MAX_THREADS + i);
        if (i == others)
            thread_run(&seeds[i]);
        else if (pthread_create(&ids[i], &attributes, thread_run, &seeds[i]) != 0)
            return 2;
    }
    for (long i = 0; i < others; i++)
        pthread_join(ids[i], NULL);
    fflush(stdout);
    while (hold && !ending && access("release", F_OK) != 0)
        usleep(50000);
    return EXIT_SUCCESS;
}
