/* Writes messages to stderr or to the log file. */
#include "base/log.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

static enum log_level threshold = LOG_WARN;
static const char *file = "";

void log_configure(enum log_level level, const char *path)
{
    threshold = level;
    file = path;
}

int log_put(int fd, const char *text, size_t bytes)
{
    sigset_t write_signals;
    sigset_t before;
    sigemptyset(&write_signals);
    sigaddset(&write_signals, SIGPIPE);
    sigaddset(&write_signals, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &write_signals, &before);
    int error = 0;
    while (bytes && !error) {
        ssize_t written = TEMP_FAILURE_RETRY(write(fd, text, bytes));
        if (written < 0) {
            error = errno;
        } else {
            text += written;
            bytes -= (size_t)written;
        }
    }
    /* Consumes the signal that the failed write has left pending. */
    if (error == EPIPE || error == EFBIG)
        sigtimedwait(&write_signals, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return -error;
}

void log_write(enum log_level level, const char *format, ...)
{
    static const char *const names[] = {"", "error", "warning", "info", "debug"};
    if (level > threshold)
        return;
    int saved_errno = errno;
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);

    char line[1024];
    size_t length = (size_t)snprintf(line, sizeof line, "blasmux[%d] %s: ", getpid(), names[level]);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line + length, sizeof line - length, format, arguments);
    va_end(arguments);
    for (; line[length]; length++)
        if ((unsigned char)line[length] < ' ' || line[length] == 0x7f)
            line[length] = '?';
    line[length++] = '\n';

    int fd = *file ? open(file, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666) : -1;
    log_put(fd >= 0 ? fd : STDERR_FILENO, line, length);
    if (fd >= 0)
        close(fd);
    pthread_setcancelstate(cancel_state, NULL);
    errno = saved_errno;
}
