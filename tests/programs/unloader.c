/* A program that is not linked with blasmux. Three times, it loads the library that argv[1] names,
 * calls its dgemm and unloads it. */
#include <dlfcn.h>
#include <stdio.h>
#include <unistd.h>

#include "tests/support/problem.h"

int main(int argc, char **argv)
{
    static struct problem problem;
    problem_make(&problem, (struct spec){"dgemm", 300, 280, 260, 0.5});
    for (int i = 0; i < 3; i++) {
        void *library = argc > 1 ? dlopen(argv[1], RTLD_NOW) : NULL;
        if (!library)
            return 2;
        problem_call_through(&problem, library);
        if (problem_check(&problem) || dlclose(library) != 0)
            return 1;
        usleep(20000);
    }
    return 0;
}
