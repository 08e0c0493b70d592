/* old_kernel COMMAND...: runs a command under a seccomp filter that refuses the system calls and
 * flags that Linux has gained since 4.18, with the errors that 4.18 gives. */
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/sizes.h"

/* pidfd_send_signal, MADV_COLD, F_SEAL_FUTURE_WRITE and MFD_NOEXEC_SEAL. */
enum { FIRST_NEW_CALL = 424, FIRST_NEW_ADVICE = 20, FIRST_NEW_SEAL = 0x10, NEW_MEMFD_FLAGS = 0x18 };

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define SKIP_UNLESS(test, value, count) BPF_JUMP(BPF_JMP | (test) | BPF_K, value, 0, count)
#define REFUSE(error) BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | (error))
#define ALLOW BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)

/* clang-format off */
static struct sock_filter rules[] = {
    LOAD(nr),
    SKIP_UNLESS(BPF_JGE, FIRST_NEW_CALL, 1), REFUSE(ENOSYS),
    SKIP_UNLESS(BPF_JEQ, SYS_madvise, 4),
        LOAD(args[2]), SKIP_UNLESS(BPF_JGE, FIRST_NEW_ADVICE, 1), REFUSE(EINVAL), ALLOW,
    SKIP_UNLESS(BPF_JEQ, SYS_memfd_create, 4),
        LOAD(args[1]), SKIP_UNLESS(BPF_JSET, NEW_MEMFD_FLAGS, 1), REFUSE(EINVAL), ALLOW,
    SKIP_UNLESS(BPF_JEQ, SYS_fcntl, 5), LOAD(args[1]), SKIP_UNLESS(BPF_JEQ, F_ADD_SEALS, 3),
        LOAD(args[2]), SKIP_UNLESS(BPF_JGE, FIRST_NEW_SEAL, 1), REFUSE(EINVAL),
    ALLOW};
/* clang-format on */

int main(int argc, char **argv)
{
    struct sock_fprog filter = {LENGTH(rules), rules};
    int file = memfd_create("trial", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (argc < 2 || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) != 0 ||
        fcntl(file, F_ADD_SEALS, FIRST_NEW_SEAL) == 0) {
        fputs("old_kernel needs a command, and seccomp filters\n", stderr);
        return 2;
    }
    execvp(argv[1], argv + 1);
    perror(argv[1]);
    return 127;
}
