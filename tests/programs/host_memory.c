/* Programs that protect their pages, or have few to spare. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "blasmux.h"
#include "tests/programs/host.h"

enum { MIB = 1 << 20 };

typedef const void *in;
void dgemm_(in, in, in, in, in, in, in, in, in, in, in, in, in);
void dgetrf_(in, in, in, in, in, in);
void dgesvd_(in, in, in, in, in, in, in, in, in, in, in, in, in, in);

static void page_open(int signal_number, siginfo_t *info, void *context)
{
    (void)context;
    size_t page_bytes = (size_t)getpagesize();
    char *address = info->si_addr;
    if (mprotect(address - (size_t)address % page_bytes, page_bytes, PROT_READ | PROT_WRITE) != 0)
        _exit(signal_number);
}

void scenario_barrier(void)
{
    enum { N = 1024, K = 32, BYTES = (N * N + N * K) * sizeof(double) };
    double *c = mmap(NULL, BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    double *a = c + N * N;
    for (int i = 0; i < N * K; i++)
        a[i] = 1;
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = page_open, .sa_flags = SA_SIGINFO},
              NULL);
    const int n = N;
    for (int round = 1; round <= 6; round++) {
        REQUIRE(mprotect(c, BYTES, round % 2 ? PROT_READ : PROT_NONE) == 0);
        dgemm_("N", "T", &n, &n, &(int){K}, &(double){round}, a, &n, a, &n, &(double){0}, c, &n);
        for (int i = 0; i < N * N; i++)
            REQUIRE(c[i] == round * K);
    }
}

static size_t mapped_bytes(void)
{
    char text[64] = "";
    FILE *file = fopen("/proc/self/statm", "re");
    REQUIRE(file && fgets(text, sizeof text, file) && fclose(file) == 0);
    return strtoul(text, NULL, 10) * (size_t)getpagesize();
}

static void room_leave(size_t bytes)
{
    struct rlimit space;
    REQUIRE(getrlimit(RLIMIT_AS, &space) == 0);
    space.rlim_cur = mapped_bytes() + bytes;
    REQUIRE(setrlimit(RLIMIT_AS, &space) == 0);
}

/* The sum of the first N numbers of the block, by an offloaded product. */
static double block_sum(const double *block)
{
    enum { N = 64 };
    static double ones[N];
    double sum = 0;
    for (int i = 0; i < N; i++)
        ones[i] = 1;
    const int one = 1;
    dgemm_("N", "N", &one, &one, &(int){N}, ones, block, &one, ones, &(int){N}, &(double){0}, &sum,
           &one);
    REQUIRE(strcmp(blasmux_last_route(), "gpu") == 0);
    return sum;
}

void scenario_fork_without_room(void)
{
    double *block = blasmux_malloc(64 * MIB);
    int gate[2];
    REQUIRE(pipe(gate) == 0);
    block[0] = 1;
    REQUIRE(block_sum(block) == 1);
    room_leave(32 * MIB);
    int child = fork();
    if (!child) {
        char go = 0;
        REQUIRE(read(gate[0], &go, 1) == 1 && block[0] == 1);
        block[1] = 4;
        _exit(EXIT_SUCCESS);
    }
    block[0] = 2;
    REQUIRE(write(gate[1], "", 1) == 1);
    child_must_succeed(child);
    REQUIRE(block_sum(block) == 2);
    blasmux_free(block);
}

void scenario_buffers(void)
{
    enum { N = 1500 };
    static double a[N * N];
    static int pivots[N];
    const int n = N;
    int info = 0;
    call_expecting("gpu");
    size_t before = 0;
    /* First OpenBLAS takes what it needs, then a call fails, and then one works under a limit. */
    for (int turn = 0; turn < 3; turn++) {
        for (int i = 0; i < N * N; i++)
            a[i] = i % (N + 1) == 0 && (i || turn == 2);
        if (turn == 2)
            room_leave((size_t)1 << 40);
        blasmux_set_mode(turn ? BLASMUX_MODE_GPU : BLASMUX_MODE_CPU);
        dgetrf_(&n, &n, a, &n, pivots, &info);
        before = turn ? before : mapped_bytes();
        REQUIRE(info == (turn < 2) && mapped_bytes() < before + sizeof a / 2);
        REQUIRE(strcmp(blasmux_last_route(), turn == 1 ? "singular" : "gpu") == 0);
    }
}

static long peak_mib(void)
{
    struct rusage usage;
    REQUIRE(getrusage(RUSAGE_SELF, &usage) == 0);
    return usage.ru_maxrss >> 10;
}

/* Computes 48 MiB of left singular vectors, in the way that JOB says. Prints the route, and whether
 * the process has grown by half of that. */
void scenario_vectors(void)
{
    enum { M = 3 << 18, N = 8, LENGTH = M + 1000, BYTES = M * N * sizeof(double) };
    static double a[M * N];
    static double u[M * N];
    static double work[LENGTH];
    const char *job = getenv("JOB");
    REQUIRE(job != NULL);
    for (int i = 0; i < M * N; i++)
        u[i] = a[i] = i % M == i / M ? 2 * N - i % M : 0;
    call_expecting("gpu");
    long before_mib = peak_mib();
    double values[N];
    int info = -1;
    dgesvd_(job, "N", &(int){M}, &(int){N}, a, &(int){M}, values, u, &(int){M}, NULL, &(int){1},
            work, &(int){LENGTH}, &info);
    double last = (*job == 'O' ? a : u)[(N - 1) * (M + 1)];
    REQUIRE(info == 0 && values[N - 1] > N + 0.99 && values[N - 1] < N + 1.01 &&
            last * last > 0.99 && last * last < 1.01);
    printf("%s %s\n", blasmux_last_route(),
           peak_mib() - before_mib > BYTES / MIB / 2 ? "grown" : "level");
}
