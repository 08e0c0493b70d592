/* A level-3 call with a known answer. It shares no code with the library: the extents are worked
 * out again here, and the answer comes from OpenBLAS, opened privately.
 *
 * Whatever a routine may not read is NaN, every operand ends at a guard page, and whatever it may
 * not write must keep its bits. */
#pragma once

#include <complex.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum interface { BY_FORTRAN, BY_COLUMN_MAJOR, BY_ROW_MAJOR };

/* One call to make. A field that is 0 gets the default of spec_complete, except that beta stays
 * 0. */
struct spec {
    const char *routine; /* "dgemm" */
    int m, n, k;
    double complex beta;
    double complex alpha;
    enum interface interface;
    char side, uplo, trans_a, trans_b, diag;
    bool lower_case;             /* pass Fortran's flags in lower case */
    bool shared;                 /* B is A */
    int padding;                 /* added to every leading dimension */
    const char *prefix, *suffix; /* of the symbol; a suffix means 64-bit integers */
    unsigned seed;
    /* Allocators for A, B and C. With NULL, the operand ends at a guard page. */
    void *(*allocate[3])(size_t bytes);
    void (*release)(void *memory);
};

/* One operand. `rows`, `cols` and `part` are as the caller sees them, in either layout. */
struct array {
    char type;
    int rows, cols;
    int64_t ld;
    bool row_major;
    char part;           /* the stored triangle, 'L' or 'U', or 0 for the whole matrix */
    bool unit;           /* the diagonal is not stored */
    char *data, *before; /* `before` is a copy of `data` from before the call */
    size_t bytes;
    void (*release)(void *memory);
};

struct problem {
    struct spec spec;
    struct array operands[3];
    char *expected;  /* OpenBLAS's C */
    char fault[200]; /* problem_check's message */
};

extern const char *const level_3_routines[];
enum { LEVEL_3_ROUTINES = 38 };

unsigned long digest_add(unsigned long digest, const void *data, size_t bytes);

unsigned random_below(unsigned *seed, unsigned bound);

/* Returns a call with random flags, padding and scalars, and random dimensions up to `largest`. */
struct spec spec_draw(const char *routine, int largest, unsigned *seed);

/* Allocates `data` and `before`. The stored elements of `data` are random, and all else is NaN. */
void array_make(struct array *operand, void *(*allocate)(size_t), unsigned *seed);
void array_free(struct array *operand);
/* Whether the element is stored: it is in the operand's part, and not on a unit diagonal. */
bool array_holds(const struct array *operand, int row, int col);
double complex array_get(const struct array *operand, const char *data, int row, int col);
void array_set(const struct array *operand, char *data, int row, int col, double complex value);

/* Whether every byte outside the logical elements is as it was in `before`. */
bool array_surroundings_are_intact(const struct array *operand);

/* Returns OpenBLAS's own definition of `name`, bypassing blasmux, or NULL. */
void (*reference_find(const char *name))(void);

void problem_make(struct problem *problem, struct spec spec);

/* Restores C, and makes the call. problem_call uses the symbol that the process would use, and
 * problem_call_through the one in a handle from dlopen. */
void problem_call(struct problem *problem);
void problem_call_through(struct problem *problem, void *library);

/* Returns NULL if the result is right and nothing else has changed, and otherwise a message. */
const char *problem_check(struct problem *problem);

/* Returns a hash of the bits of C. */
unsigned long problem_digest(const struct problem *problem);

void problem_free(struct problem *problem);

/* Makes, calls, checks and frees a problem. Returns as problem_check does; the message lasts until
 * this thread's next spec_run. */
const char *spec_run(struct spec spec);
