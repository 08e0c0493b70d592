/* copies WHAT: tests how ?copy is shared among threads (client/offload/shared_copy.c). It first
 * makes one dgemm, since only a process that offloads shares copies.
 *
 *   check N   N threads make series of copies, in every type, convention and direction
 *   overlap   makes a long copy whose result depends on the order of the elements
 *   threads   prints how many threads blasmux has started after each kind of copy
 *   helped    repeats a long copy until a helper thread has read a part of it, and stalls that
 *             thread. Then it makes five more copies */
#include <dirent.h>
#include <dlfcn.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/sizes.h"
#include "blasmux.h"

void dgemm_(const char *, const char *, const int *, const int *, const int *, const double *,
            const double *, const int *, const double *, const int *, const double *, double *,
            const int *);

/* A copy of LONG_COUNT elements, a cache line apart, is long enough to be shared without a series
 * before it. */
enum { LONG_COUNT = 40000, MOST_STEP = 40, VECTOR_BYTES = 16 * MOST_STEP * 5000 };

struct form {
    char type;
    bool is_cblas;
};

static size_t element_bytes(char type)
{
    return type == 's' ? 4 : type == 'z' ? 16 : 8;
}

/* Callers look the routine up before a series of copies, since a pause for dlsym would end the
 * series. */
static void *routine_find(struct form form)
{
    char name[16];
    snprintf(name, sizeof name, form.is_cblas ? "cblas_%ccopy" : "%ccopy_", form.type);
    return dlsym(RTLD_DEFAULT, name);
}

static void copy_call(struct form form, void *routine, int n, const char *x, int incx, char *y,
                      int incy)
{
    void (*cblas)(int, const char *, int, char *, int) = NULL;
    void (*fortran)(const int *, const char *, const int *, char *, const int *) = NULL;
    *(void **)&cblas = *(void **)&fortran = routine;
    if (form.is_cblas)
        cblas(n, x, incx, y, incy);
    else
        fortran(&n, x, &incx, y, &incy);
}

static size_t element_place(int i, int n, int increment)
{
    return (size_t)(increment < 0 ? (i - n + 1) * increment : i * increment);
}

static void copy_plainly(size_t bytes, int n, const char *x, int incx, char *y, int incy)
{
    for (int i = 0; i < n; i++)
        memmove(y + element_place(i, n, incy) * bytes, x + element_place(i, n, incx) * bytes,
                bytes);
}

static char *random_vector(unsigned *seed)
{
    uint64_t *words = malloc(VECTOR_BYTES);
    uint64_t state = (uint64_t)rand_r(seed);
    for (size_t i = 0; i < VECTOR_BYTES / sizeof *words; i++)
        words[i] = state = state * UINT64_C(6364136223846793005) + 1;
    return (char *)words;
}

struct series {
    struct form form;
    int n, incx, incy;
    char *x, *y;
};

enum { SERIES_COPIES = 48 };

/* Each copy starts one element further on, as in a transposition. */
static void *series_run(void *argument)
{
    const struct series *it = argument;
    size_t bytes = element_bytes(it->form.type);
    void *routine = routine_find(it->form);
    for (size_t i = 0; i < SERIES_COPIES; i++)
        copy_call(it->form, routine, it->n, it->x + i * bytes, it->incx, it->y + i * bytes,
                  it->incy);
    return NULL;
}

/* Returns whether every byte of the target is right, those in the gaps included. Each series runs
 * on a new thread, since blasmux backs off from sharing on a thread that has lost time by it. */
static bool form_is_right(struct form form, unsigned *seed)
{
    static const int steps[][2] = {{MOST_STEP, 1}, {1, MOST_STEP}, {-17, 19}, {19, -17},
                                   {-20, -1},      {0, 23},        {23, 0},   {1, 1}};
    size_t bytes = element_bytes(form.type);
    char *x = random_vector(seed);
    char *y = random_vector(seed);
    char *expected = memcpy(malloc(VECTOR_BYTES), y, VECTOR_BYTES);
    bool is_right = true;
    for (int s = 0; s < LENGTH(steps) && is_right; s++) {
        struct series it = {form, 1500 + rand_r(seed) % 3400, steps[s][0], steps[s][1], x, y};
        pthread_t thread;
        is_right =
            pthread_create(&thread, NULL, series_run, &it) == 0 && pthread_join(thread, NULL) == 0;
        for (size_t i = 0; i < SERIES_COPIES; i++)
            copy_plainly(bytes, it.n, x + i * bytes, it.incx, expected + i * bytes, it.incy);
        is_right &= memcmp(y, expected, VECTOR_BYTES) == 0;
    }
    free(x);
    free(y);
    free(expected);
    return is_right;
}

static void product_make(void)
{
    enum { ORDER = 8 };
    const double a[ORDER * ORDER] = {1};
    double c[ORDER * ORDER];
    const int n = ORDER;
    dgemm_("N", "N", &n, &n, &n, &(double){1}, a, &n, a, &n, &(double){0}, c, &n);
}

static atomic_int wrong_forms;

static void *forms_check(void *first_seed)
{
    for (int i = 0; i < 8; i++) {
        product_make();
        wrong_forms += !form_is_right((struct form){"sdcz"[i / 2], i % 2}, first_seed);
    }
    return NULL;
}

static bool threads_are_right(int count)
{
    pthread_t threads[16];
    unsigned seeds[16];
    for (int i = 0; i < count; i++) {
        seeds[i] = (unsigned)i + 1;
        pthread_create(&threads[i], NULL, forms_check, &seeds[i]);
    }
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    return wrong_forms == 0;
}

static const struct form dcopy = {'d', false};

/* Every element moves down by one place, so it must be read before the next is written. */
static bool overlap_is_right(void)
{
    char *x = random_vector(&(unsigned){1});
    char *expected = memcpy(malloc(VECTOR_BYTES), x, VECTOR_BYTES);
    copy_call(dcopy, routine_find(dcopy), LONG_COUNT, x + 64, 8, x, 8);
    copy_plainly(8, LONG_COUNT, expected + 64, 8, expected, 8);
    bool is_right = memcmp(x, expected, VECTOR_BYTES) == 0;
    free(x);
    free(expected);
    return is_right;
}

static int thread_count(void)
{
    int count = 0;
    DIR *tasks = opendir("/proc/self/task");
    for (const struct dirent *task; tasks && (task = readdir(tasks));)
        count += *task->d_name != '.';
    if (tasks)
        closedir(tasks);
    return count;
}

static void threads_print(void)
{
    char *x = calloc(2, VECTOR_BYTES);
    void *routine = routine_find(dcopy);
    int before = thread_count();
    copy_call(dcopy, routine, VECTOR_BYTES / 8, x, 1, x + VECTOR_BYTES, 1);
    for (int i = 0; i < 200; i++)
        copy_call(dcopy, routine, 1000, x, MOST_STEP, x + VECTOR_BYTES, MOST_STEP);
    printf("short and contiguous: %d\n", thread_count() - before);
    for (int i = 0; i < 200; i++, usleep(100))
        copy_call(dcopy, routine, 2000, x, MOST_STEP, x + VECTOR_BYTES, 1);
    printf("with pauses: %d\n", thread_count() - before);
    for (int i = 0; i < 200; i++)
        copy_call(dcopy, routine, 2000, x, MOST_STEP, x + VECTOR_BYTES, 1);
    printf("a series: %d\n", thread_count() - before);
    free(x);
}

static char *guarded;
static atomic_bool was_helped;

/* The SIGSEGV handler for `guarded`. Stalls a helper thread for 300 ms, and makes the memory
 * readable. */
static void fault_note(int number)
{
    (void)number;
    if (syscall(SYS_gettid) != getpid()) {
        was_helped = true;
        poll(NULL, 0, 300);
    }
    mprotect(guarded, VECTOR_BYTES, PROT_READ);
}

static void help_await(void)
{
    guarded = mmap(NULL, VECTOR_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char *y = malloc(VECTOR_BYTES);
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = fault_note}, NULL);
    for (int tries = 0; tries < 100000 && !was_helped; tries++) {
        /* Only the last quarter of the source faults. That is past the caller's own part. */
        mprotect(guarded, VECTOR_BYTES, PROT_NONE);
        mprotect(guarded, (size_t)LONG_COUNT * 48, PROT_READ);
        copy_call(dcopy, routine_find(dcopy), LONG_COUNT, guarded, 8, y, 1);
    }
    for (int i = 0; i < 5; i++, usleep(100))
        copy_call(dcopy, routine_find(dcopy), LONG_COUNT, guarded, 8, y, 1);
    free(y);
}

int main(int argc, char **argv)
{
    const char *what = argc > 1 ? argv[1] : "";
    product_make();
    printf("dgemm: %s\n", blasmux_last_route());
    bool is_right = true;
    if (strcmp(what, "check") == 0 && argc == 3) {
        is_right = threads_are_right((int)clamp64(strtol(argv[2], NULL, 10), 1, 16));
    } else if (strcmp(what, "overlap") == 0) {
        is_right = overlap_is_right();
    } else if (strcmp(what, "threads") == 0) {
        threads_print();
    } else {
        help_await();
        is_right = was_helped;
    }
    puts(is_right ? "right" : "wrong");
    return is_right ? EXIT_SUCCESS : EXIT_FAILURE;
}
