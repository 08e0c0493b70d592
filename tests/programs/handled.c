/* Makes invalid calls. Its handler is in a library that is loaded after blasmux. */
#include <setjmp.h>
#include <stdio.h>
#include <string.h>

#include "blasmux.h"

typedef const void *p;
extern jmp_buf *handler_exit;
void dgemm_(p, p, p, p, p, p, p, p, p, p, p, p, p);
void dgemmt_(p, p, p, p, p, p, p, p, p, p, p, p, p);
void dgemv_(p, p, p, p, p, p, p, p, p, p, p);
void cblas_dgemm(int, int, int, int, int, int, double, p, int, p, int, double, void *, int);
void dgetrf_(p, p, p, p, p, p);
void dpotrf_(p, p, p, p, p);
void dsyevd_(p, p, p, p, p, p, p, p, p, p, p);

static const int one = 1, two = 2;
static const double unit = 1, a[4] = {1, 2, 3, 4};
static double c[4];

static int lapack_misuse(void)
{
    int info[3] = {0};
    int integers[16] = {0};
    double reals[2][4] = {{0}};
    dgetrf_(&two, &two, c, &one, integers, &info[0]);
    dpotrf_("X", &two, c, &two, &info[1]);
    dsyevd_("V", "U", &two, c, &two, reals[0], reals[1], &two, integers, &(int){16}, &info[2]);
    return !(info[0] == -4 && info[1] == -1 && info[2] == -8);
}

static int escape_and_go_on(void)
{
    static jmp_buf place;
    static int escapes;
    handler_exit = &place;
    setjmp(place);
    if (escapes++ < 3)
        cblas_dgemm(102, 111, 111, 2, 2, 2, 1, a, 1, a, 2, 0, c, 2);
    cblas_dgemm(102, 111, 111, 2, 2, 2, 1, a, 2, a, 2, 0, c, 2);
    dgemm_("N", "N", &two, &two, &two, &unit, a, &two, a, &two, &unit, c, &two);
    return !(escapes == 4 && c[3] == 44);
}

int main(int argc, char **argv)
{
    if (argc > 1)
        return strcmp(argv[1], "lapack") == 0 ? lapack_misuse() : escape_and_go_on();
    dgemm_("N", "X", &two, &two, &two, &unit, a, &two, a, &two, &unit, c, &two);
    dgemm_("N", "N", &two, &two, &two, &unit, a, &two, a, &two, &unit, c, &one);
    dgemmt_("L", "N", "N", &two, &two, &unit, a, &one, a, &two, &unit, c, &two);
    dgemv_("N", &two, &two, &unit, a, &one, a, &one, &unit, c, &one);
    return c[0] != 0;
}
