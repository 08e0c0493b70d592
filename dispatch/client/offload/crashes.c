/* The job's record is a file in /dev/shm, with a byte for each operation and type. It outlasts the
 * server and the process that wrote it, and exists only after a crash. Where it cannot be written,
 * each process still remembers what it saw. */
#include "client/offload/crashes.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"
#include "client/host/job_identity.h"

enum { PATH_BYTES = 64 };

static atomic_bool known[OP_COUNT * TYPE_COUNT];
static atomic_bool knows_any;

static int place_of(const struct call *call)
{
    return (int)call->op * TYPE_COUNT + (int)call->type;
}

static const char *record_path(uint64_t job_id, char path[PATH_BYTES])
{
    snprintf(path, PATH_BYTES, "/dev/shm/blasmux-crashes-%u-%016" PRIx64, geteuid(), job_id);
    return path;
}

/* Anyone can make a file there, so only the user's own counts. */
static int record_open(int flags)
{
    char path[PATH_BYTES];
    int fd = open(record_path(job_identify().id, path), flags | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC,
                  0600);
    struct stat file;
    if (fd < 0 || (fstat(fd, &file) == 0 && file.st_uid == geteuid()))
        return fd;
    close(fd);
    return -1;
}

uint64_t crashes_tag(const struct call *call)
{
    return job_identify().id * (LENGTH(known) + 1) + (uint64_t)place_of(call) + 1;
}

void crashes_note(const struct call *call, const struct status_page *status_page)
{
    if (status_page->closed != REASON_DEVICE_ERROR || status_page->solving != crashes_tag(call))
        return;
    known[place_of(call)] = knows_any = true;
    int fd = record_open(O_WRONLY | O_CREAT);
    if (fd < 0)
        return;
    if (lseek(fd, place_of(call), SEEK_SET) >= 0)
        log_put(fd, "x", 1);
    close(fd);
}

bool crashes_are_known(const struct call *call)
{
    return known[place_of(call)];
}

bool crashes_look_up(const struct call *call)
{
    int fd = crashes_are_known(call) ? -1 : record_open(O_RDONLY);
    char mark = 0;
    if (fd >= 0 && pread(fd, &mark, 1, place_of(call)) == 1 && mark)
        known[place_of(call)] = knows_any = true;
    if (fd >= 0)
        close(fd);
    return crashes_are_known(call);
}

void crashes_forget(uint64_t job_id)
{
    char path[PATH_BYTES];
    int saved_errno = errno;
    unlink(record_path(job_id, path));
    errno = saved_errno;
}

/* A launcher's ranks end together, so any of them may do it. `blasmux run` does it for its job. */
__attribute__((destructor)) static void record_remove(void)
{
    if (job_id_if_root())
        crashes_forget(knows_any && job_identify().kind == IDENTITY_LAUNCHED ? job_identify().id
                                                                             : job_id_if_root());
}
