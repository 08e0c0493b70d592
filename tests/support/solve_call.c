/* Makes a LAPACK call from its kind's list of arguments. */
#include <float.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "blasmux.h"
#include "tests/support/solve_kinds.h"

enum { SLACK_BYTES = 1 << 17, MAX_ARGUMENTS = 28 };

void *solve_allocate(size_t bytes)
{
    void *memory = calloc(bytes + SLACK_BYTES, 1);
    if (!memory)
        abort();
    return memory;
}

/* The values that the arguments point at. */
struct frame {
    int64_t n, nrhs, k, problem;
    union {
        float singles[2];
        double value;
    } reals[4]; /* the two bounds, the tolerance, and rcond */
    void *work[3];
    int64_t lengths[3];
    const void *words[MAX_ARGUMENTS];
    int count;
};

static void push(struct frame *frame, const void *word)
{
    frame->words[frame->count++] = word;
}

static void argument_push(struct frame *frame, const struct solve *solve, struct run *run,
                          char letter)
{
    const struct solve_spec *s = &solve->spec;
    static const char plain[] = "utjJSgRNnrkTpMo";
    const void *const plain_words[] = {&s->uplo,
                                       &s->trans,
                                       &s->job,
                                       &s->job_right,
                                       &s->side,
                                       &s->diag,
                                       s->range == 'E' ? "V" : &s->range,
                                       "N",
                                       &frame->n,
                                       &frame->nrhs,
                                       &frame->k,
                                       &frame->problem,
                                       run->integers,
                                       &run->count,
                                       &frame->reals[3]};
    bool real = strchr("sd", s->routine[0]);
    if (strchr(plain, letter)) {
        push(frame, plain_words[strchr(plain, letter) - plain]);
    } else if (letter >= 'a' && letter <= 'e') {
        push(frame, run->data[letter - 'a']);
    } else if (letter >= 'A' && letter <= 'E') {
        push(frame, run->data[letter - 'A']);
        push(frame, &solve->arrays[letter - 'A'].ld);
    } else if (letter == 'V') {
        const void *const bounds[] = {&frame->reals[0], &frame->reals[1], &solve->first,
                                      &solve->last, &frame->reals[2]};
        for (int i = 0; i < 5; i++)
            push(frame, bounds[i]);
    } else if (letter == 'f' && real) {
        push(frame, run->data[D]);
    } else if (strchr(real ? "wzq" : "wzqxy", letter)) {
        int which = letter == 'w' ? 0 : strchr("xy", letter) ? 1 : 2;
        push(frame, frame->work[which]);
        if (!strchr("yq", letter))
            push(frame, &frame->lengths[which]);
    }
}

static void frame_call(void (*routine)(void), struct frame *frame, const struct solve *solve,
                       struct run *run)
{
    frame->count = 0;
    for (const char *letter = solve->kind->arguments; *letter; letter++)
        argument_push(frame, solve, run, *letter);
    push(frame, &run->info);
    typedef uintptr_t w;
    w x[MAX_ARGUMENTS];
    for (int i = 0; i < MAX_ARGUMENTS; i++)
        x[i] = i < frame->count ? (w)frame->words[i] : 1;
    ((void (*)(w, w, w, w, w, w, w, w, w, w, w, w, w, w, w, w, w, w, w, w, w, w, w, w, w, w, w,
               w))routine)(x[0], x[1], x[2], x[3], x[4], x[5], x[6], x[7], x[8], x[9], x[10], x[11],
                           x[12], x[13], x[14], x[15], x[16], x[17], x[18], x[19], x[20], x[21],
                           x[22], x[23], x[24], x[25], x[26], x[27]);
}

void (*solve_reference(const struct solve *solve))(void)
{
    char name[16];
    snprintf(name, sizeof name, "%s_", solve->spec.routine);
    return reference_find(name);
}

static int64_t length_read(const struct solve *solve, const void *first, int which)
{
    if (which == 2)
        return *(const int32_t *)first;
    return (int64_t)(strchr("sc", solve->spec.routine[0])
                         ? *(const float *)first * (1 + FLT_EPSILON)
                         : *(const double *)first);
}

/* Makes a workspace query to OpenBLAS, as programs do, and then calls `routine` with the optimal
 * workspaces. */
void solve_call(void (*routine)(void), const struct solve *solve, struct run *run)
{
    double complex answers[3] = {0};
    const struct solve_spec *s = &solve->spec;
    struct frame frame = {
        s->n, s->nrhs, s->k, s->problem, .work = {answers, answers + 1, answers + 2}, {-1, -1, -1}};
    const double reals[] = {solve->low, solve->high, solve->tolerance, solve->rcond};
    for (int i = 0; i < 4; i++)
        if (strchr("sc", s->routine[0]))
            frame.reals[i].singles[0] = (float)reals[i];
        else
            frame.reals[i].value = reals[i];
    /* Enough for any workspace whose length is not passed. */
    size_t unstated_bytes = 64 * ((size_t)s->n + 20) * ((size_t)s->nrhs + 20);
    struct run query = *run;
    /* CPU mode keeps the calls inside OpenBLAS's LAPACK, some of which reach blasmux, off the
     * GPU. */
    enum blasmux_mode mode = blasmux_set_mode(BLASMUX_MODE_CPU);
    if (strchr(solve->kind->arguments, 'w'))
        frame_call(solve_reference(solve), &frame, solve, &query);
    for (int i = 0; i < 3; i++) {
        frame.lengths[i] = length_read(solve, &answers[i], i);
        frame.work[i] =
            solve_allocate((size_t)frame.lengths[i] * 16 +
                           (i && strpbrk(solve->kind->arguments, "yq") ? unstated_bytes : 0));
    }
    if (routine != solve_reference(solve))
        blasmux_set_mode(mode);
    frame_call(routine, &frame, solve, run);
    blasmux_set_mode(mode);
    memcpy(&run->best_length, frame.work[0], sizeof run->best_length);
    if (routine == solve_reference(solve))
        memcpy(&run->best_length, answers, sizeof run->best_length);
    for (int i = 0; i < 3; i++)
        free(frame.work[i]);
}
