/* Makes the server independent of the program that happened to start it. */
#include "server/inheritance.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/log.h"
#include "base/sizes.h"
#include "protocol/limits.h"

/* Closes every descriptor but standard input, output and error. */
static void descriptors_close(void)
{
    /* Frees one descriptor for opendir, in case the table is full. */
    close(STDERR_FILENO + 1);
    DIR *listing = opendir("/proc/self/fd");
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        int fd = (int)strtol(entry->d_name, NULL, 10);
        if (fd > STDERR_FILENO && fd != dirfd(listing))
            close(fd);
    }
    if (listing)
        closedir(listing);
}

/* If the job runs out of memory, the OOM killer should pick the server, since the program can go on
 * without it. */
static void oom_victim_become(void)
{
    int fd = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);
    log_put(fd, "1000", strlen("1000"));
    close(fd);
}

void inheritance_drop(bool detach)
{
    if (detach) {
        setsid();
        descriptors_close();
        int null = open("/dev/null", O_RDWR);
        dup2(null, STDIN_FILENO);
        dup2(null, STDERR_FILENO);
        descriptors_close();
        oom_victim_become();
    }
    /* Ignoring a signal also discards one that came for the starter's process group. */
    for (int number = 1; number < NSIG; number++) {
        signal(number, SIG_IGN);
        if (number != SIGPIPE && number != SIGXFSZ)
            signal(number, SIG_DFL);
    }
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    limits_lift();
}

/* Whether CUDA will find an MPS daemon's control socket and join it. CUDA cannot be asked, since
 * the answer decides variables that it reads when it starts. */
static bool mps_is_running(void)
{
    const char *directory = getenv("CUDA_MPS_PIPE_DIRECTORY");
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/control", directory ? directory : "/tmp/nvidia-mps");
    return access(path, F_OK) == 0;
}

void environment_prepare(void)
{
    /* These variables would lower the precision of every client's calls, or serialise them. */
    static const char *const unwanted[] = {
        "NVIDIA_TF32_OVERRIDE", "CUBLAS_EMULATE_SINGLE_PRECISION",
        "CUBLAS_EMULATE_DOUBLE_PRECISION", "CUDA_LAUNCH_BLOCKING", "BLASMUX_CPU_BLAS"};
    for (int i = 0; i < LENGTH(unwanted); i++)
        unsetenv(unwanted[i]);
    /* Ask for a hardware queue for each stream, so that no stream's kernels wait behind another's.
     * Under MPS all processes share a fixed number of queues, and 32 would be the share of 16
     * processes. */
    if (!mps_is_running()) {
        setenv("CUDA_DEVICE_MAX_CONNECTIONS", "32", true);
        /* By default each copy engine would get 32 queues too, which adds 0.3 s to the start and
         * gains nothing. */
        setenv("CUDA_DEVICE_MAX_COPY_CONNECTIONS", "8", true);
    }
    /* Load no hwloc plugins. The server needs no device that they find, and the hwloc in a wheel
     * would load the system's plugins. */
    setenv("HWLOC_PLUGINS_PATH", "/dev/null", true);
    /* The simulated device has a thread for each stream, so its OpenBLAS needs no more. */
    setenv("OPENBLAS_NUM_THREADS", "1", true);
    setenv("OMP_NUM_THREADS", "1", true);
}
