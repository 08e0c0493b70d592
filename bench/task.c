/* Makes, runs and checks the calls of one benchmark row. */
#include "bench/task.h"

#include <complex.h>
#include <dlfcn.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { A, B, C };

/* For inputs_slide: the step, and the number of positions of A and of B. The two numbers are
 * coprime, so a pair of positions seldom repeats. */
enum { SLIDE_BYTES = 64, A_PLACES = 4093, B_PLACES = 4091 };

static void letter_swap(char *letter, char one, char other)
{
    *letter = (char)(*letter == one ? other : one);
}

/* Turns a row-major call into the equivalent column-major one. */
static void task_transpose(struct task *task)
{
    struct task given = *task;
    task->m = given.n;
    task->n = given.m;
    letter_swap(&task->side, 'L', 'R');
    letter_swap(&task->uplo, 'L', 'U');
    if (task->family == GEMM) {
        task->trans_a = given.trans_b;
        task->trans_b = given.trans_a;
    } else if (task->family == SYRK || task->family == SYR2K) {
        letter_swap(&task->trans_a, 'N', 'T');
    }
}

bool task_parse(struct task *task, const char *routine, const char *flags, int m, int n, int k,
                double beta)
{
    static const char *const names[] = {"gemm", "symm", "syrk", "syr2k", "trmm", "trsm"};
    /* Each family's flags in order: s is side, u uplo, a trans_a and b trans_b. */
    static const char *const orders[] = {"ab", "su", "ua", "ua", "sua", "sua"};
    routine += strncmp(routine, "cblas_", 6) == 0 ? 6 : 0;
    *task = (struct task){NULL, GEMM, routine[0], 'L', 'L', 'N', 'N', m, n, k, beta};
    /* A Hermitian routine is replaced by the symmetric one, which does the same work. */
    char name[16];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(routine + 1, "_"), routine + 1);
    if (strncmp(name, "he", 2) == 0)
        memcpy(name, "sy", 2);
    while (strcmp(name, names[task->family]) != 0)
        if (task->family++ == TRSM)
            return false;
    for (const char *which = orders[task->family]; *which && flags[which - orders[task->family]];
         which++) {
        char *letters[] = {&task->side, &task->uplo, &task->trans_a, &task->trans_b};
        *letters[strchr("suab", *which) - "suab"] = flags[which - orders[task->family]];
    }
    if ((task->family == SYRK || task->family == SYR2K) && task->trans_a == 'C')
        task->trans_a = 'T';
    if (strchr(flags, 'r'))
        task_transpose(task);
    snprintf(name, sizeof name, "%c%s_", task->type, names[task->family]);
    *(void **)&task->routine = dlsym(RTLD_DEFAULT, name);
    return task->routine && strchr("sdz", task->type);
}

double task_flops(const struct task *task)
{
    bool half = task->family == SYRK || task->family >= TRMM;
    return (task->type == 'z' ? 8.0 : 2.0) * task->m * task->n * task->k / (half ? 2 : 1);
}

static size_t element_bytes(const struct task *task)
{
    return task->type == 's' ? 4 : task->type == 'd' ? 8 : 16;
}

static int leading(const struct task *task, int operand)
{
    int rows = task->m;
    if (operand == A && (task->family == SYMM || task->family >= TRMM))
        rows = task->k;
    else if (operand == A || (operand == B && task->family == SYR2K))
        rows = task->trans_a == 'N' ? task->m : task->k;
    else if (operand == B && task->family == GEMM)
        rows = task->trans_b == 'N' ? task->k : task->n;
    return rows > 0 ? rows : 1;
}

static uint64_t random_next(uint64_t *seed)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return *seed >> 33;
}

/* A preload shifts the heap, and the speed of a small call depends on its operands' alignment. So
 * each operand starts at a fixed offset in a page. With malloc, that offset has only malloc's usual
 * 16-byte alignment. */
static void operand_allocate(struct operands *operands, int operand, size_t bytes)
{
    enum { PAGE_BYTES = 4096 };
    uintptr_t offset = operands->allocate == malloc ? 16 + 1024 * (uintptr_t)operand : 0;
    operands->release(operands->blocks[operand]);
    char *block = operands->blocks[operand] = operands->allocate(bytes + PAGE_BYTES);
    if (!block) {
        fputs("load: out of memory\n", stderr);
        exit(EXIT_FAILURE);
    }
    operands->data[operand] = operands->starts[operand] =
        block + (offset - (uintptr_t)block) % PAGE_BYTES;
    operands->bytes[operand] = bytes;
}

struct stretch {
    void *data;
    size_t bytes;
    bool single;
    uint64_t seed;
    pthread_t thread;
};

static void *stretch_fill(void *argument)
{
    struct stretch own = *(struct stretch *)argument;
    for (size_t at = 0; own.single && at < own.bytes / 4; at++)
        ((float *)own.data)[at] = (float)(int)random_next(&own.seed) * 0x1p-31F - 0.5F;
    for (size_t at = 0; !own.single && at < own.bytes / 8; at++)
        ((double *)own.data)[at] = (int)random_next(&own.seed) * 0x1p-31 - 0.5;
    return NULL;
}

/* Fills the operand on several threads: on one, filling the largest would take longer than the
 * measurement. */
static void operand_fill(struct operands *operands, int operand, bool single)
{
    enum { MOST_THREADS = 16, STRETCH_BYTES = 128 << 20 };
    struct stretch stretches[MOST_THREADS];
    for (size_t at = 0, bytes = operands->bytes[operand]; at < bytes;) {
        int count = 0;
        for (; count < MOST_THREADS && at < bytes; count++, at += STRETCH_BYTES) {
            struct stretch *next = &stretches[count];
            *next = (struct stretch){(char *)operands->starts[operand] + at,
                                     bytes - at < STRETCH_BYTES ? bytes - at : STRETCH_BYTES,
                                     single, random_next(&operands->seed)};
            if (count && pthread_create(&next->thread, NULL, stretch_fill, next) != 0)
                abort();
        }
        stretch_fill(&stretches[0]);
        while (--count)
            pthread_join(stretches[count].thread, NULL);
    }
}

void task_prepare(const struct task *task, struct operands *operands)
{
    size_t m = (size_t)task->m;
    size_t n = (size_t)task->n;
    size_t k = (size_t)task->k;
    bool square_a = task->family == SYMM || task->family >= TRMM;
    size_t counts[] = {square_a ? k * k : m * k, task->family == SYMM ? m * n : k * n, m * n};
    bool single = task->type == 's';
    for (int i = A; i <= C; i++) {
        size_t bytes = (counts[i] + 1) * element_bytes(task) + (size_t)A_PLACES * SLIDE_BYTES;
        if (bytes <= operands->bytes[i] && single == operands->single)
            continue;
        if (bytes > operands->bytes[i])
            operand_allocate(operands, i, bytes);
        operand_fill(operands, i, single);
    }
    operands->single = single;
}

static double complex element(const struct task *task, const struct operands *operands, int operand,
                              int row, int col)
{
    size_t at = (size_t)row + (size_t)col * (size_t)leading(task, operand);
    const void *data = operands->data[operand];
    return task->type == 's'   ? ((const float *)data)[at]
           : task->type == 'd' ? ((const double *)data)[at]
                               : ((const double complex *)data)[at];
}

/* Returns element (row, col) of op(operand), allowing for an A that is symmetric or triangular. */
static double complex transposed(const struct task *task, const struct operands *operands,
                                 int operand, char trans, int row, int col)
{
    bool stored = task->uplo == 'L' ? (trans == 'N' ? row >= col : col >= row)
                                    : (trans == 'N' ? row <= col : col <= row);
    if (operand == A && task->family >= TRMM && !stored)
        return 0;
    if (operand == A && task->family == SYMM && !stored)
        trans = 'T';
    double complex value = trans == 'N' ? element(task, operands, operand, row, col)
                                        : element(task, operands, operand, col, row);
    return trans == 'C' ? conj(value) : value;
}

/* Returns element (i, j) of the routine's product, without alpha and beta. For trmm and trsm that
 * is A times the current contents of operand C, which is BLAS's B. */
static double complex product(const struct task *task, const struct operands *o, int i, int j)
{
    double complex sum = 0;
    char t = task->trans_a;
    int other = task->family == SYMM ? B : C;
    for (int l = 0; l < task->k; l++) {
        if (task->family == GEMM)
            sum += transposed(task, o, A, t, i, l) * transposed(task, o, B, task->trans_b, l, j);
        else if (task->family == SYRK)
            sum += transposed(task, o, A, t, i, l) * transposed(task, o, A, t, j, l);
        else if (task->family == SYR2K)
            sum += transposed(task, o, A, t, i, l) * transposed(task, o, B, t, j, l) +
                   transposed(task, o, B, t, i, l) * transposed(task, o, A, t, j, l);
        else if (task->side == 'L')
            sum += transposed(task, o, A, t, i, l) * element(task, o, other, l, j);
        else
            sum += element(task, o, other, i, l) * transposed(task, o, A, t, l, j);
    }
    return sum;
}

static void real_set(const struct task *task, void *data, size_t index, double value)
{
    if (task->type == 's')
        ((float *)data)[index] = (float)value;
    else
        ((double *)data)[index * (task->type == 'z' ? 2 : 1)] = value;
}

/* The diagonal of a triangular A. It dominates A, and alpha cancels it, so repeated trmm or trsm
 * calls neither grow nor shrink the matrix that they overwrite. */
static double triangular_weight(const struct task *task)
{
    return 64.0 * task->k;
}

static void diagonal_set(const struct task *task, struct operands *operands, double value)
{
    for (size_t i = 0; task->family >= TRMM && i < (size_t)task->k; i++)
        real_set(task, operands->data[A], i * ((size_t)task->k + 1), value);
}

static void routine_call(const struct task *t, struct operands *operands, double alpha)
{
    const double doubles[] = {alpha, 0, t->beta, 0};
    const float singles[] = {(float)alpha, 0, (float)t->beta, 0};
    typedef const void *p;
    p al = t->type == 's' ? (p)singles : doubles;
    p be = t->type == 's' ? (p)(singles + 2) : doubles + 2;
    p a = operands->data[A];
    p b = operands->data[B];
    p c = operands->data[C];
    const int lda = leading(t, A);
    const int ldb = leading(t, B);
    const int ldc = leading(t, C);
    void (*call)(p, p, p, p, p, p, p, p, p, p, p, p, p) =
        (void (*)(p, p, p, p, p, p, p, p, p, p, p, p, p))t->routine;
    if (t->family == GEMM)
        call(&t->trans_a, &t->trans_b, &t->m, &t->n, &t->k, al, a, &lda, b, &ldb, be, c, &ldc);
    else if (t->family == SYMM)
        call(&t->side, &t->uplo, &t->m, &t->n, al, a, &lda, b, &ldb, be, c, &ldc, NULL);
    else if (t->family == SYRK)
        call(&t->uplo, &t->trans_a, &t->n, &t->k, al, a, &lda, be, c, &ldc, NULL, NULL, NULL);
    else if (t->family == SYR2K)
        call(&t->uplo, &t->trans_a, &t->n, &t->k, al, a, &lda, b, &ldb, be, c, &ldc, NULL);
    else
        call(&t->side, &t->uplo, &t->trans_a, "N", &t->m, &t->n, al, a, &lda, c, &ldc, NULL, NULL);
}

/* blasmux routes a call with unchanged inputs as it did before (docs/routing.md, "Equal bits"),
 * whereas a real program's inputs change. Rewriting them would take longer than the call. So A and
 * B each start SLIDE_BYTES further into their random numbers. */
static void inputs_slide(struct operands *operands)
{
    for (int i = A; i <= B; i++) {
        size_t *place = &operands->slides[i];
        *place = *place + 1 < (i == A ? A_PLACES : B_PLACES) ? *place + 1 : 0;
        operands->data[i] = (char *)operands->starts[i] + *place * SLIDE_BYTES;
    }
}

void task_run(const struct task *task, struct operands *operands, bool check)
{
    double weight = triangular_weight(task);
    double alpha = task->family == TRSM ? weight : task->family == TRMM ? 1 / weight : 1;
    inputs_slide(operands);
    diagonal_set(task, operands, weight);
    if (!check || task_flops(task) == 0) {
        routine_call(task, operands, alpha);
        diagonal_set(task, operands, 0.25);
        return;
    }
    int j = (int)(random_next(&operands->seed) % (uint64_t)task->n);
    int i = (int)(random_next(&operands->seed) % (uint64_t)task->m);
    if ((task->family == SYRK || task->family == SYR2K) && (task->uplo == 'L') != (i >= j))
        j = i;
    double complex before = element(task, operands, C, i, j);
    double complex expected = task->family == TRSM ? before
                              : task->family == TRMM
                                  ? alpha * product(task, operands, i, j)
                                  : product(task, operands, i, j) + task->beta * before;
    routine_call(task, operands, alpha);
    double complex got = task->family == TRSM ? product(task, operands, i, j) / alpha
                                              : element(task, operands, C, i, j);
    diagonal_set(task, operands, 0.25);
    if (!(cabs(got - expected) <=
          (task->type == 's' ? 1e-6 : 1e-14) * (task->k + cabs(expected)) * 4)) {
        fprintf(stderr, "load: wrong element (%d, %d): %g, not %g\n", i, j, creal(got),
                creal(expected));
        exit(EXIT_FAILURE);
    }
}
