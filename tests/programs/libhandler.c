/* An xerbla_ in a shared library, as R and Octave have. It prints the routine and the argument's
 * position, and leaves by longjmp if the program has set handler_exit. */
#include <setjmp.h>
#include <stdio.h>
#include <string.h>

#pragma GCC visibility push(default)
extern jmp_buf *handler_exit;
void xerbla_(const char *name, const int *position, size_t length);
#pragma GCC visibility pop

jmp_buf *handler_exit;

void xerbla_(const char *name, const int *position, size_t length)
{
    (void)length;
    printf("%.*s %d, ", (int)strcspn(name, " ") < 6 ? (int)strcspn(name, " ") : 6, name, *position);
    if (handler_exit)
        longjmp(*handler_exit, 1);
}
