/* When preloaded, each call of clock_gettime returns a time 50 ms after the previous one. */
#include <stdatomic.h>
#include <stdint.h>
#include <time.h>

__attribute__((visibility("default"))) int clock_gettime(clockid_t clock, struct timespec *now)
{
    static _Atomic int64_t readings;
    (void)clock;
    int64_t twentieths = 1000 + readings++;
    *now = (struct timespec){twentieths / 20, twentieths % 20 * 50000000};
    return 0;
}
