/* Checks that a forwarded call's arguments survive its binding. With LIBRARY defined, this is the
 * CPU library instead, for machines that have no BLAS. */
double cblas_dgbmv(long a, long b, long c, long d, long e, long f, long g, long h, long i, double p,
                   double q, double r, double s, double t, double u, double v, double w, double x);

#ifdef LIBRARY
void dgemm_(void);
void dgemm_(void)
{
}

double cblas_dgbmv(long a, long b, long c, long d, long e, long f, long g, long h, long i, double p,
                   double q, double r, double s, double t, double u, double v, double w, double x)
{
    const long integers[] = {a, b, c, d, e, f, g, h, i};
    const double reals[] = {p, q, r, s, t, u, v, w, x};
    double agreed = 0;
    for (int at = 0; at < 9; at++)
        agreed += integers[at] == at + 1 && reals[at] == at + 0.5;
    return agreed;
}
#else
int main(void)
{
    for (int turn = 0; turn < 2; turn++)
        if (cblas_dgbmv(1, 2, 3, 4, 5, 6, 7, 8, 9, 0.5, 1.5, 2.5, 3.5, 4.5, 5.5, 6.5, 7.5, 8.5) !=
            9)
            return 1;
    return 0;
}
#endif
