/* When preloaded into a server, this counts level-3 kernels by interposing on cublasSetStream,
 * which each of them calls. Once the file that KERNELS_FILE names exists, it appends a byte for
 * each kernel. It kills the server when that file has FATAL_KERNEL bytes. */
#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

typedef int set_stream(void *handle, void *stream);

__attribute__((visibility("default"))) set_stream cublasSetStream_v2;

int cublasSetStream_v2(void *handle, void *stream)
{
    const char *path = getenv("KERNELS_FILE");
    const char *fatal = getenv("FATAL_KERNEL");
    int file = path ? open(path, O_WRONLY | O_APPEND) : -1;
    if (file >= 0) {
        if (write(file, ".", 1) == 1 && fatal &&
            lseek(file, 0, SEEK_CUR) == strtol(fatal, NULL, 10))
            kill(getpid(), SIGKILL);
        close(file);
    }
    set_stream *real = NULL;
    *(void **)&real =
        dlsym(dlopen("blasmux-cuda.so", RTLD_NOW | RTLD_NOLOAD), "cublasSetStream_v2");
    return real(handle, stream);
}
