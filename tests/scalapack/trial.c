/* Makes random well-conditioned problems, and lays out ScaLAPACK's arguments for them. Whatever a
 * routine may not read is NaN. */
#include "tests/scalapack/trial.h"

#include <math.h>
#include <string.h>

const struct tested_routine tested_routines[] = {
    {{"gemm", "gemm"}, "tbmnkaABeC", {"mkt", "knb", "mn"}},
    {{"symm", "symm"}, "sumnaABeC", {"xxu", "mn", "mn"}},
    {{NULL, "hemm"}, "sumnaABeC", {"xxu", "mn", "mn"}},
    {{"syrk", "syrk"}, "uynkaAeC", {"nkt", NULL, "nnu"}},
    {{NULL, "herk"}, "uhnkaAeC", {"nkt", NULL, "nnu"}},
    {{"syr2k", "syr2k"}, "uynkaABeC", {"nkt", "nkt", "nnu"}},
    {{NULL, "her2k"}, "uhnkaABeC", {"nkt", "nkt", "nnu"}},
    {{"trmm", "trmm"}, "sutdmnaAB", {"xxud", "mn"}},
    {{"trsm", "trsm"}, "sutdmnaAB", {"xxud", "mn"}},
    {{"getrf", "getrf"}, "mnApi", {"mnp="}},
    {{"getrs", "getrs"}, "tmnApBi", {"mm=", "mnr"}},
    {{"gesv", "gesv"}, "mnApBi", {"mmp=", "mnr"}},
    {{"getri", "getri"}, "mApwIi", {"mm="}},
    {{"potrf", "potrf"}, "umAi", {"mmu="}},
    {{"potrs", "potrs"}, "umnABi", {"mmu=", "mnr"}},
    {{"posv", "posv"}, "umnABi", {"mmu=", "mnr"}},
    {{"potri", "potri"}, "umAi", {"mmu="}},
    {{"trtri", "trtri"}, "udmAi", {"mmud="}},
    {{"sygst", "hegst"}, "qumABSi", {"mmu=1", "mmu="}},
    {{"syngst", "hengst"}, "qumABSwi", {"mmu=1", "mmu="}},
    {{"syev", "heev"}, "jumAWCwri", {"mmu=", NULL, "mmo="}, BY_EIGENPAIRS},
    {{"syevd", "heevd"}, "VumAWCwrIi", {"mmu=", NULL, "mmo="}, BY_EIGENPAIRS},
    {{"syevr", "heevr"}, "jgumAvcWCwrIi", {"mmu=", NULL, "mmo="}, BY_EIGENPAIRS},
    {{"syevx", "heevx"}, "jgumAv0cW0CwrIfi", {"mmu=", NULL, "mmo="}, BY_EIGENPAIRS},
    {{"sygvx", "hegvx"}, "qjgumABv0cW0CwrIfi", {"mmu=", "mmu=", "mmo="}, BY_EIGENPAIRS},
    {{"gesvd", "gesvd"}, "jJmnAWBCwRi", {"mn=", "mlo=", "lno="}, BY_SINGULAR_TRIPLES},
    {{NULL}},
};

enum { LARGEST_BLOCK = 7 };

static bool trial_is_complex(const struct trial *trial)
{
    return trial->type == 'c' || trial->type == 'z';
}

static bool trial_spoils(const struct trial *trial, const char *what)
{
    return strcmp(trial->spoil, what) == 0;
}

static int random_letter(const char *letters)
{
    return letters[random_between(0, (int)strlen(letters) - 1)];
}

static void values_randomise(struct trial *trial, int size)
{
    const char *arguments = trial->tested->arguments;
    int *values = trial->values;
    int ranks = trial->grid->size[0] * trial->grid->size[1];
    int least = trial->cornered ? LARGEST_BLOCK + ranks : 2;
    for (const char *key = "mnk"; *key; key++)
        values[(int)*key] = size ? size + random_between(0, 9) : random_between(least, least + 31);
    values['s'] = random_letter("LR");
    values['u'] = random_letter("UL");
    values['t'] = random_letter(strchr(arguments, 'y')   ? "NT"
                                : strchr(arguments, 'h') ? "NC"
                                                         : "NTC");
    values['y'] = values['h'] = values['t'];
    values['b'] = random_letter("NTC");
    values['d'] = random_letter("NU");
    values['V'] = 'V';
    values['j'] = random_letter(strchr(arguments, 'j') ? "VVN" : "V");
    values['J'] = random_letter("VVN");
    values['g'] = random_letter(strchr(arguments, 'g') ? "AVI" : "A");
    values['q'] = random_between(1, 3);
    values['e'] = random_between(0, 2);
    values['x'] = values[values['s'] == 'L' ? 'm' : 'n'];
    values['l'] = values[values['m'] < values['n'] ? 'm' : 'n'];
    values['<'] = random_between(1, values['m']);
    values['>'] = random_between(values['<'], values['m']);
    /* Eigenvalue i is close to i + 2: see random_element. */
    trial->bounds[0] = values['<'] + 0.5;
    trial->bounds[1] = values['>'] + 1.5;
}

static void axis_randomise(struct array_axis *axis, int count, int processes, int size)
{
    int block =
        size ? random_between(size / 16 + 1, size / 8 + 1) : random_between(1, LARGEST_BLOCK);
    int start = random_between(0, 2 * block);
    *axis = (struct array_axis){start + count + random_between(0, 3), block, block,
                                random_between(0, processes - 1),     start, count};
}

static void layout_randomise(struct trial *trial, int operand, int size)
{
    const char *traits = trial->tested->operands[operand];
    struct array *array = &trial->arrays[operand];
    const struct array_axis *a = trial->arrays[0].axis;
    bool flips = (strchr(traits + 2, 't') && trial->values['t'] != 'N') ||
                 (strchr(traits + 2, 'b') && trial->values['b'] != 'N');
    bool extended = !strchr(trial->tested->arguments, 'i') && random_between(0, 1);
    *array = (struct array){trial->grid, trial->type};
    for (int dimension = 0; dimension < 2; dimension++) {
        struct array_axis *axis = &array->axis[dimension];
        int count = trial->values[(int)traits[dimension != flips]];
        axis_randomise(axis, count, trial->grid->size[dimension], size);
        if (extended)
            axis->first_block = random_between(1, 2 * axis->block);
        if (operand > 0 && (strchr(traits, '=') || (strchr(traits, 'r') && dimension == 0))) {
            *axis = a[dimension];
            axis->count = count;
            int turn =
                strchr(traits, 'r') ? random_between(0, 1) * trial->grid->size[0] * axis->block : 0;
            axis->start += turn;
            axis->length += turn;
        } else if (strchr(traits, '=')) {
            axis->block = axis->first_block = a[0].block;
            axis->start = random_between(0, strchr(traits, '1') ? 0 : 2) * axis->block +
                          trial_spoils(trial, "offset");
            axis->length = axis->start + count + random_between(0, 3);
        }
        if (trial->cornered)
            *axis = (struct array_axis){count, axis->first_block, axis->block, .count = count};
    }
    array_allocate(array, random_between(0, 3), extended);
}

/* Elements are small, except for one in each column, so that the choice of pivots is
 * unambiguous. */
static double complex random_element(const struct trial *trial, int operand, int row, int col)
{
    const struct array_axis *axis = trial->arrays[operand].axis;
    const char *traits = trial->tested->operands[operand];
    double scale = 1e-4 / (axis[0].count + axis[1].count);
    double re = random_between(-1000, 1000) * scale;
    double im = random_between(-1000, 1000) * scale * trial_is_complex(trial);
    bool is_large = row == (col + (strchr(traits, 'p') ? 3 : 0)) % axis[0].count;
    if (!is_large)
        return re + im * I;
    if (trial->tested->judge == BY_SCALAPACK)
        return 2 + re;
    return operand == 0 ? col + 2 : 1;
}

static void operand_fill(struct trial *trial, int operand)
{
    const char *traits = trial->tested->operands[operand] + 2;
    int rows = trial->arrays[operand].axis[0].count;
    int cols = trial->arrays[operand].axis[1].count;
    bool unread = strchr(traits, 'o') || (operand == 2 && trial->values['e'] == 0);
    bool unit = strchr(traits, 'd') && trial->values['d'] == 'U';
    /* With B near the identity, the generalised eigenvalues stay near those of A. */
    double weight = trial->tested->judge == BY_EIGENPAIRS && operand == 1 ? 1.0 / rows : 1;
    double complex *dense = arena_alloc((size_t)rows * (size_t)cols, sizeof *dense);
    double complex *given = arena_alloc((size_t)rows * (size_t)cols, sizeof *given);
    for (int j = 0; j < cols; j++) {
        for (int i = 0; i < rows; i++) {
            double complex chosen = random_element(trial, operand, i, j) * (i == j ? 1 : weight);
            bool mirrors = strchr(traits, 'u') && i < j;
            dense[i + j * rows] = mirrors ? conj(dense[j + i * rows]) : chosen;
            bool hidden =
                strchr(traits, 'u') && (i == j ? unit : (i < j) != (trial->values['u'] == 'U'));
            given[i + j * rows] = unread || hidden ? NAN : dense[i + j * rows];
        }
    }
    if (operand == 0 && (trial_spoils(trial, "nan") || trial_spoils(trial, "indefinite")))
        given[rows * cols - 1] = trial_spoils(trial, "nan") ? NAN : -1;
    trial->inputs[operand] = dense;
    array_fill(&trial->arrays[operand], given);
}

static void pivots_randomise(struct trial *trial)
{
    const struct array *a = &trial->arrays[0];
    const struct array_axis *rows = &a->axis[0];
    trial->pivots = arena_alloc((size_t)(a->ld + rows->block) * 2, sizeof(int));
    for (int i = rows->start; i < rows->start + rows->count; i++) {
        int pivot = random_between(i + 1, rows->start + rows->count);
        if (array_local(a, 0, i) >= 0)
            trial->pivots[array_local(a, 0, i)] = pivot;
    }
}

void trial_randomise(struct trial *trial, int size)
{
    values_randomise(trial, size);
    for (int operand = 0; operand < OPERANDS; operand++) {
        if (trial->tested->operands[operand]) {
            layout_randomise(trial, operand, size);
            operand_fill(trial, operand);
        }
    }
    bool may_share = trial->tested->operands[1] && strcmp(trial->tested->operands[1], "nkt") == 0;
    if (may_share && random_between(0, 1))
        trial->arrays[1] = trial->arrays[0];
    pivots_randomise(trial);
    trial->spectrum = arena_alloc((size_t)trial->values['m'], sizeof(double));
    bool is_last = trial->grid->own[0] == trial->grid->size[0] - 1;
    if (trial_spoils(trial, "ld") && is_last && trial->grid->own[1] == 0)
        trial->arrays[0].descriptor[8] = 0;
}

bool trial_may_be_partial(const struct trial *trial)
{
    for (int operand = 0; operand < OPERANDS; operand++)
        if (trial->tested->operands[operand] && array_spans(&trial->arrays[operand]))
            return false;
    return !strchr(trial->tested->arguments, 'i');
}

enum { SPARE_WORK = 4096 };

struct list {
    void *words[40];
    int count;
    void *workspaces[3];
    int lengths[3];
};

static void list_add(struct list *list, void *word)
{
    list->words[list->count++] = word;
}

static void scalar_add(struct list *list, char type, double complex value)
{
    void *scalar = arena_alloc(1, sizeof value);
    element_set(type, scalar, 0, value);
    list_add(list, scalar);
}

static char real_type(const struct trial *trial)
{
    return trial->type == 's' || trial->type == 'c' ? 's' : 'd';
}

static void argument_add(struct trial *trial, struct list *list, char key)
{
    const char *workspace = strchr("wrI", key);
    if ((key == 'r' || key == 'R') && !trial_is_complex(trial))
        return;
    if (key >= 'A' && key <= 'C') {
        struct array *array = &trial->arrays[key - 'A'];
        void *words[] = {array->data, &array->start[0], &array->start[1], array->descriptor};
        for (int i = 0; i < 4; i++)
            list_add(list, words[i]);
    } else if (workspace) {
        int kind = key == 'w' ? 0 : key == 'r' ? 1 : 2;
        list_add(list, list->workspaces[kind]);
        list_add(list, &list->lengths[kind]);
    } else if (key == 'a' || key == 'e') {
        scalar_add(list, trial->type,
                   key == 'a' ? 0.7 - 0.4 * I : trial->values['e'] * (0.6 + 0.3 * I));
    } else if (key == '0' || key == 'S') {
        scalar_add(list, real_type(trial), 0);
    } else if (key == 'v') {
        scalar_add(list, real_type(trial), trial->bounds[0]);
        scalar_add(list, real_type(trial), trial->bounds[1]);
        list_add(list, &trial->values['<']);
        list_add(list, &trial->values['>']);
    } else if (key == 'c') {
        list_add(list, &trial->found[0]);
        list_add(list, &trial->found[1]);
    } else if (key == 'f' || key == 'R') {
        for (int i = 0; i < (key == 'f' ? 3 : 1); i++)
            list_add(list, arena_alloc((size_t)(trial->values['m'] + trial->values['n']) + 64, 64));
    } else {
        list_add(list, key == 'p'   ? (void *)trial->pivots
                       : key == 'W' ? trial->spectrum
                       : key == 'i' ? &trial->info
                                    : &trial->values[(int)key]);
    }
}

#define EIGHT(w) (w)[0], (w)[1], (w)[2], (w)[3], (w)[4], (w)[5], (w)[6], (w)[7]
#define EIGHT_POINTERS void *, void *, void *, void *, void *, void *, void *, void *

static void list_call(struct trial *trial, struct list *list, void (*routine)(void))
{
    list->count = 0;
    for (const char *key = trial->tested->arguments; *key; key++)
        argument_add(trial, list, *key);
    while (list->count < 40)
        list_add(list, (void *)1); /* the flags' hidden lengths */
    void **w = list->words;
    ((void (*)(EIGHT_POINTERS, EIGHT_POINTERS, EIGHT_POINTERS, EIGHT_POINTERS,
               EIGHT_POINTERS))routine)(EIGHT(w), EIGHT(w + 8), EIGHT(w + 16), EIGHT(w + 24),
                                        EIGHT(w + 32));
}

void trial_call(struct trial *trial, void (*routine)(void))
{
    struct list list = {.lengths = {-1, -1, -1}};
    for (int kind = 0; kind < 3; kind++)
        list.workspaces[kind] = arena_alloc(8, sizeof(double complex));
    if (strchr(trial->tested->arguments, 'w')) {
        list_call(trial, &list, routine);
        list.lengths[0] = (int)creal(element_get(trial->type, list.workspaces[0], 0));
        list.lengths[1] = (int)creal(element_get(real_type(trial), list.workspaces[1], 0));
        list.lengths[2] = *(int *)list.workspaces[2];
        for (int kind = 0; kind < 3; kind++)
            list.workspaces[kind] =
                arena_alloc(2 * (size_t)list.lengths[kind] + SPARE_WORK, sizeof(double complex));
        list.lengths[0] += trial->cornered ? SPARE_WORK : 0;
        if (trial_spoils(trial, "work") && trial->grid->own[0] == trial->grid->size[0] - 1)
            list.lengths[0] = 3;
    }
    trial->info = strchr(trial->tested->arguments, 'i') ? INT32_MAX : 0;
    list_call(trial, &list, routine);
}
