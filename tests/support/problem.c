/* Makes level-3 problems and checks their results. */
#include "tests/support/problem.h"

#include <dlfcn.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { A, B, C };

const char *const level_3_routines[LEVEL_3_ROUTINES] = {
    "sgemm",  "dgemm",  "cgemm",   "zgemm",   "ssymm",   "dsymm",  "csymm",  "zsymm",
    "chemm",  "zhemm",  "ssyrk",   "dsyrk",   "csyrk",   "zsyrk",  "cherk",  "zherk",
    "ssyr2k", "dsyr2k", "csyr2k",  "zsyr2k",  "cher2k",  "zher2k", "strmm",  "dtrmm",
    "ctrmm",  "ztrmm",  "strsm",   "dtrsm",   "ctrsm",   "ztrsm",  "sgemmt", "dgemmt",
    "cgemmt", "zgemmt", "sgemmtr", "dgemmtr", "cgemmtr", "zgemmtr"};

/* Returns a letter for each of the routine's arguments, in order. The flags are s (side), u (uplo),
 * t (trans_a), x (trans_b) and d (diag). m, n and k are dimensions, * is alpha and + is beta. Each
 * of a, b and c is a matrix and its leading dimension; c is the output, also in trmm and trsm. */
static const char *arguments_of(const char *routine)
{
    if (strstr(routine, "gemm"))
        return strstr(routine, "gemmt") ? "utxnk*ab+c" : "txmnk*ab+c";
    if (routine[1] == 't')
        return "sutdmn*ac";
    if (strstr(routine, "mm"))
        return "sumn*ab+c";
    return strstr(routine, "2k") ? "utnk*ab+c" : "utnk*a+c";
}

static bool is_complex(const struct spec *spec)
{
    return spec->routine[0] == 'c' || spec->routine[0] == 'z';
}

static bool takes(const struct spec *spec, char argument)
{
    return strchr(arguments_of(spec->routine), argument) != NULL;
}

static bool scalar_is_real(const struct spec *spec, char which)
{
    return !is_complex(spec) || strstr(spec->routine, "herk") ||
           (which == '+' && strstr(spec->routine, "her2k"));
}

struct spec spec_draw(const char *routine, int largest, unsigned *seed)
{
    const double complex scalars[] = {1, -1, 0.7, 1.3 - 0.4 * (double complex)I, 0};
    struct spec spec = {routine};
    int *sizes[] = {&spec.m, &spec.n, &spec.k};
    for (int i = 0; i < 3; i++)
        *sizes[i] = 1 + (int)random_below(seed, random_below(seed, 5) ? (unsigned)largest : 9);
    spec.alpha = scalars[random_below(seed, 4)];
    spec.beta = scalars[random_below(seed, 5)];
    spec.interface = random_below(seed, 3);
    spec.side = "LR"[random_below(seed, 2)];
    spec.uplo = "UL"[random_below(seed, 2)];
    spec.diag = "NU"[random_below(seed, 2)];
    spec.trans_a = "NTC"[random_below(seed, 3)];
    spec.trans_b = "NTC"[random_below(seed, 3)];
    spec.lower_case = random_below(seed, 2);
    spec.padding = (int)(random_below(seed, 3) * random_below(seed, 20));
    spec.seed = random_below(seed, 1000000);
    return spec;
}

/* Fills in the defaults, and makes the flags, dimensions and scalars valid for the routine. */
static void spec_complete(struct spec *spec)
{
    char *flags[] = {&spec->side, &spec->uplo, &spec->trans_a, &spec->trans_b, &spec->diag};
    for (int i = 0; i < 5; i++)
        *flags[i] = (char)(*flags[i] ? *flags[i] : "LLNNN"[i]);
    /* A complex rank update has only one kind of transpose. */
    if (is_complex(spec) && takes(spec, 'k') && !takes(spec, 'x') && spec->trans_a != 'N')
        spec->trans_a = spec->routine[1] == 'h' ? 'C' : 'T';
    spec->m = takes(spec, 'm') ? spec->m : spec->n;
    spec->k = takes(spec, 'k') ? spec->k : spec->side == 'L' ? spec->m : spec->n;
    spec->alpha = spec->alpha == 0            ? 1
                  : scalar_is_real(spec, '*') ? creal(spec->alpha)
                                              : spec->alpha;
    spec->beta = scalar_is_real(spec, '+') ? creal(spec->beta) : spec->beta;
    spec->prefix = spec->prefix ? spec->prefix : "";
    spec->suffix = spec->suffix ? spec->suffix : "";
}

static struct array operand_describe(const struct spec *spec, int which)
{
    struct array o = {spec->routine[0], spec->m, spec->n,
                      .row_major = spec->interface == BY_ROW_MAJOR};
    if (which == C) {
        o.part = (char)(takes(spec, 'm') ? 0 : spec->uplo);
    } else if (which == A && takes(spec, 's')) {
        o.rows = o.cols = spec->k;
        o.part = spec->uplo;
        o.unit = takes(spec, 'd') && spec->diag == 'U';
    } else if (which == B && takes(spec, 'x')) {
        o.rows = spec->trans_b == 'N' ? spec->k : spec->n;
        o.cols = spec->trans_b == 'N' ? spec->n : spec->k;
    } else if (!takes(spec, 's')) {
        o.rows = spec->trans_a == 'N' ? spec->m : spec->k;
        o.cols = spec->trans_a == 'N' ? spec->k : spec->m;
    }
    if (which == B && !takes(spec, 'b'))
        o.rows = o.cols = 0;
    o.ld = (o.row_major ? o.cols : o.rows) + spec->padding;
    o.ld += !o.ld;
    o.release = spec->allocate[which] ? spec->release : NULL;
    return o;
}

/* Makes a triangular matrix well conditioned, by adding 2 to its diagonal and shrinking the
 * rest. */
static void triangle_tame(struct array *a)
{
    for (int col = 0; col < a->cols; col++)
        for (int row = 0; row < a->rows; row++)
            if (array_holds(a, row, col))
                array_set(a, a->data, row, col,
                          array_get(a, a->data, row, col) / (row == col ? 1 : sqrt(a->rows)) +
                              (row == col ? 2 : 0));
}

typedef uintptr_t w;
#define WORDS w, w, w, w, w, w, w, w, w, w, w, w, w, w, w
#define SPREAD(x) \
    x[0], x[1], x[2], x[3], x[4], x[5], x[6], x[7], x[8], x[9], x[10], x[11], x[12], x[13], x[14]

/* A call's arguments. `words` has the pointers and integers, and `by_value` CBLAS's real scalars.
 * The other arrays hold the values that are passed by address. */
struct frame {
    w words[16];
    int64_t integers[16];
    char letters[16];
    double complex doubles[2];
    float complex singles[2];
    double by_value[2];
    int count, values;
};

static void integer_push(struct frame *frame, const struct spec *spec, int64_t value)
{
    frame->integers[frame->count] = value;
    frame->words[frame->count] =
        spec->interface == BY_FORTRAN ? (w)&frame->integers[frame->count] : (w)value;
    frame->count++;
}

static void flag_push(struct frame *frame, const struct spec *spec, char letter,
                      const char *choices, int first)
{
    frame->letters[frame->count] = (char)(letter | (spec->lower_case ? 0x20 : 0));
    frame->words[frame->count] = spec->interface == BY_FORTRAN
                                     ? (w)&frame->letters[frame->count]
                                     : (w)(first + (strchr(choices, letter) - choices));
    frame->count++;
}

static void scalar_push(struct frame *frame, const struct spec *spec, char which)
{
    int i = which == '+';
    frame->doubles[i] = i ? spec->beta : spec->alpha;
    frame->singles[i] = (float complex)frame->doubles[i];
    if (spec->interface != BY_FORTRAN && scalar_is_real(spec, which))
        frame->by_value[frame->values++] = creal(frame->doubles[i]);
    else
        frame->words[frame->count++] =
            strchr("sc", spec->routine[0]) ? (w)&frame->singles[i] : (w)&frame->doubles[i];
}

/* Calls any routine through one prototype. Real scalars that are passed by value go in
 * floating-point registers, so their position among the other arguments does not matter. Unused
 * words are 1, which serves for Fortran's hidden string lengths. */
static void routine_call(void (*routine)(void), const struct spec *spec,
                         const struct array *operands, char *c)
{
    struct frame frame = {.words = {1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1}};
    if (spec->interface != BY_FORTRAN)
        integer_push(&frame, spec, spec->interface == BY_ROW_MAJOR ? 101 : 102);
    for (const char *argument = arguments_of(spec->routine); *argument; argument++) {
        if (*argument == 't' || *argument == 'x') {
            flag_push(&frame, spec, (char)(*argument == 't' ? spec->trans_a : spec->trans_b), "NTC",
                      111);
        } else if (*argument == 'u') {
            flag_push(&frame, spec, spec->uplo, "UL", 121);
        } else if (*argument == 'd') {
            flag_push(&frame, spec, spec->diag, "NU", 131);
        } else if (*argument == 's') {
            flag_push(&frame, spec, spec->side, "LR", 141);
        } else if (strchr("mnk", *argument)) {
            integer_push(&frame, spec,
                         *argument == 'm'   ? spec->m
                         : *argument == 'n' ? spec->n
                                            : spec->k);
        } else if (strchr("*+", *argument)) {
            scalar_push(&frame, spec, *argument);
        } else {
            const struct array *operand =
                &operands[*argument == 'b' && spec->shared ? A : *argument - 'a'];
            frame.words[frame.count++] = (w)(*argument == 'c' ? c : operand->data);
            integer_push(&frame, spec, operand->ld);
        }
    }
    if (strchr("sc", spec->routine[0]))
        ((void (*)(float, float, WORDS))routine)((float)frame.by_value[0], (float)frame.by_value[1],
                                                 SPREAD(frame.words));
    else
        ((void (*)(double, double, WORDS))routine)(frame.by_value[0], frame.by_value[1],
                                                   SPREAD(frame.words));
}

static void symbol_spell(const struct spec *spec, char name[48])
{
    bool fortran = spec->interface == BY_FORTRAN;
    snprintf(name, 48, "%s%s%s%s%s", spec->prefix, fortran ? "" : "cblas_", spec->routine,
             fortran ? "_" : "", spec->suffix);
}

void problem_make(struct problem *problem, struct spec spec)
{
    spec_complete(&spec);
    *problem = (struct problem){spec};
    struct array *operands = problem->operands;
    for (int i = A; i <= C; i++) {
        operands[i] = operand_describe(&spec, i);
        array_make(&operands[i], spec.allocate[i], &spec.seed);
    }
    if (takes(&spec, 'd'))
        triangle_tame(&operands[A]);
    else if (spec.beta == 0)
        memset(operands[C].data, 0xff, operands[C].bytes);
    for (int i = A; i <= C; i++)
        memcpy(operands[i].before, operands[i].data, operands[i].bytes);

    problem->expected = malloc(operands[C].bytes);
    if (!problem->expected)
        abort();
    memcpy(problem->expected, operands[C].data, operands[C].bytes);
    /* gemm stands in for gemmt; only the triangle is compared. */
    char routine[8];
    char name[48];
    snprintf(routine, strstr(spec.routine, "gemmt") ? sizeof "dgemm" : sizeof routine, "%s",
             spec.routine);
    spec.routine = routine;
    spec.prefix = spec.suffix = "";
    spec.lower_case = false;
    symbol_spell(&spec, name);
    routine_call(reference_find(name), &spec, operands, problem->expected);
}

void problem_call_through(struct problem *problem, void *library)
{
    char name[48];
    void (*routine)(void) = NULL;
    struct array *c = &problem->operands[C];
    symbol_spell(&problem->spec, name);
    *(void **)&routine = dlsym(library, name);
    if (!routine) {
        fprintf(stderr, "%s is not defined\n", name);
        abort();
    }
    memcpy(c->data, c->before, c->bytes);
    routine_call(routine, &problem->spec, problem->operands, c->data);
}

void problem_call(struct problem *problem)
{
    problem_call_through(problem, RTLD_DEFAULT);
}

static const char *problem_blame(struct problem *problem, const char *what, int row, int col)
{
    const struct spec *s = &problem->spec;
    snprintf(
        problem->fault, sizeof problem->fault,
        "%s %dx%dx%d, interface %d, flags %c%c%c%c%c, beta %g, padding %d, seed %u: %s (%d, %d)",
        s->routine, s->m, s->n, s->k, (int)s->interface, s->side, s->uplo, s->trans_a, s->trans_b,
        s->diag, creal(s->beta), s->padding, s->seed, what, row, col);
    return problem->fault;
}

const char *problem_check(struct problem *problem)
{
    const struct array *c = &problem->operands[C];
    /* Tight enough to notice TF32. */
    double bound = (strchr("sc", c->type) ? FLT_EPSILON : DBL_EPSILON) * (16 + problem->spec.k);
    for (int col = 0; col < c->cols; col++) {
        for (int row = 0; row < c->rows; row++) {
            if (!array_holds(c, row, col))
                continue;
            double complex expected = array_get(c, problem->expected, row, col);
            double complex got = array_get(c, c->data, row, col);
            double complex error = got - expected;
            if (!(fabs(creal(error)) + fabs(cimag(error)) <=
                  bound * (1 + fabs(creal(expected)) + fabs(cimag(expected)))))
                return problem_blame(problem, "wrong element", row, col);
            if (row == col && strstr(problem->spec.routine, "her") && cimag(got) != 0)
                return problem_blame(problem, "complex diagonal element", row, col);
        }
    }
    for (int i = A; i < C; i++)
        if (memcmp(problem->operands[i].data, problem->operands[i].before,
                   problem->operands[i].bytes) != 0)
            return problem_blame(problem, "changed input", i, 0);
    return array_surroundings_are_intact(c) ? NULL
                                            : problem_blame(problem, "wrote outside C", 0, 0);
}

unsigned long digest_add(unsigned long digest, const void *data, size_t bytes)
{
    for (size_t i = 0; i < bytes; i++)
        digest = digest * 1000003 + ((const unsigned char *)data)[i];
    return digest;
}

unsigned long problem_digest(const struct problem *problem)
{
    return digest_add(0, problem->operands[C].data, problem->operands[C].bytes);
}

void problem_free(struct problem *problem)
{
    for (int i = A; i <= C; i++)
        array_free(&problem->operands[i]);
    free(problem->expected);
}

const char *spec_run(struct spec spec)
{
    static _Thread_local char fault[200];
    struct problem problem;
    problem_make(&problem, spec);
    problem_call(&problem);
    bool wrong = problem_check(&problem) != NULL;
    memcpy(fault, problem.fault, sizeof fault);
    problem_free(&problem);
    return wrong ? fault : NULL;
}
