/* A wrapper whose dgemm calls whichever dgemm comes first in the process. */
#include <dlfcn.h>

typedef void *p;
typedef void routine(p, p, p, p, p, p, p, p, p, p, p, p, p);

__attribute__((visibility("default"))) routine dgemm_;
void dgemm_(p a, p b, p c, p d, p e, p f, p g, p h, p i, p j, p k, p l, p m)
{
    routine *first = 0;
    *(void **)&first = dlsym(RTLD_DEFAULT, "dgemm_");
    first(a, b, c, d, e, f, g, h, i, j, k, l, m);
}
