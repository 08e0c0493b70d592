/* untaken NAME...: for each routine, makes a workspace query if it has one, a call just too small
 * to be timed, and one that is just large enough. After each it prints a hash of all the arguments,
 * and how often the function that selects has been called. */
#include <dlfcn.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/sizes.h"
#include "blas/lapack/arity.h"

enum { MOST_ARGUMENTS = 24, ARRAY_BYTES = 16 * 512 * 128, LWORK = 20000 };

/* A letter for each argument. Capitals are flags. m and n are dimensions, l is lwork, 1 is the
 * integer 1, a is a full array, 0 one of zeros, p pivots that swap nothing, and f the function that
 * selects.
 */
static const struct {
    const char *name;
    int m, n;
    const char *real, *complex;
} routines[] = {{"gemv", 512, 128, "Nmnaama1aa1", "Cmnaama1aa1"},
                {"sytrf", 64, 64, "Unan00l0", "Lnan00l0"},
                {"hetrf", 64, 64, NULL, "Unan00l0"},
                {"sytri", 64, 64, "Unanp00", "Lnanp00"},
                {"hetri", 64, 64, NULL, "Unanp00"},
                {"geqp3", 128, 32, "mnam000l0", "mnam000l00"},
                {"gelsy", 128, 32, "mn1amam0000l0", "mn1amam0000l00"},
                {"gees", 64, 64, "VSfnan0000n0l00", "VSfnan000n0l000"},
                {"gges", 64, 64, "VVSfnanan00000n0n0l00", "VVSfnanan0000n0n0l000"},
                {"trsyl", 128, 32, "NT1mnamanam00", "NC1mnamanam00"}};

static int selections;

static int select_all(void)
{
    selections++;
    return 1;
}

static void array_fill(void *array, char letter, char type, unsigned state, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        state = state * 1664525 + 1013904223;
        if (letter == 'p')
            ((int *)array)[i] = (int)i + 1;
        else if (type == 's' || type == 'c')
            ((float *)array)[i] = (float)(state >> 16) / 65536;
        else
            ((double *)array)[i] = (double)(state >> 16) / 65536;
    }
}

#define AS_TYPE(name) void *
#define AS_FIELD(name) *name
#define AS_ARGUMENT(name) words.named.name

static void call_make(const char *name, const char *letters, const int sizes[3])
{
    uint64_t *block = calloc(MOST_ARGUMENTS, ARRAY_BYTES);
    union {
        void *list[MOST_ARGUMENTS];
        struct {
            void LIST_24(AS_FIELD);
        } named;
    } words;
    size_t edge = (size_t)sizes[0];
    for (size_t i = 0; i < MOST_ARGUMENTS; i++) {
        char letter = (char)(i < strlen(letters) ? letters[i] : 0);
        const char *size = letter ? strchr("mnl", letter) : NULL;
        void *word = words.list[i] = (char *)block + i * ARRAY_BYTES;
        if (!letter)
            memcpy(&words.list[i], &(size_t){1}, sizeof word); /* a flag's length */
        else if (letter == 'f')
            memcpy(&words.list[i], &(int (*)(void)){select_all}, sizeof word);
        else if (letter == 'a' || letter == 'p')
            array_fill(word, letter, *name, (unsigned)i, 2 * edge * (size_t)min64(sizes[0], 128));
        else if (letter >= 'A' && letter <= 'Z')
            *(char *)word = letter;
        else
            *(int *)word = size ? sizes[letter == 'l' ? 2 : letter - 'm'] : letter - '0';
    }
    char symbol[16];
    snprintf(symbol, sizeof symbol, "%s_", name);
    void (*routine)(LIST_24(AS_TYPE)) = NULL;
    *(void **)&routine = dlsym(RTLD_DEFAULT, symbol);
    routine(LIST_24(AS_ARGUMENT));
    uint64_t hash = 0;
    for (size_t i = 0; i < strlen(letters) * ARRAY_BYTES / sizeof hash; i++)
        hash = hash * 31 + block[i];
    printf("%s %" PRIx64 " %d\n", name, hash, selections);
    free(block);
}

static bool routine_try(const char *name)
{
    for (int i = 0; i < LENGTH(routines); i++) {
        const char *letters = strchr("sd", *name) ? routines[i].real : routines[i].complex;
        int m = routines[i].m;
        int n = routines[i].n;
        if (!letters || strcmp(name + 1, routines[i].name) != 0)
            continue;
        if (strchr(letters, 'l'))
            call_make(name, letters, (int[]){m, n, -1});
        call_make(name, letters, (int[]){m, n - 1, LWORK});
        call_make(name, letters, (int[]){m, n, LWORK});
        return true;
    }
    return false;
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        if (!routine_try(argv[i])) {
            printf("%s is unknown\n", argv[i]);
            return EXIT_FAILURE;
        }
    }
    return EXIT_SUCCESS;
}
