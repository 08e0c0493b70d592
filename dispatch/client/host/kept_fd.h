/* Descriptors of ours in a program that may close them. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* A descriptor that stays open between calls. The program may close it, and reuse its number. */
struct kept_fd {
    int fd;
    dev_t device;
    ino_t inode; /* 0 when there is none */
};

/* Records which file `fd` refers to. If it is not open, the result has no inode. */
struct kept_fd kept_fd_make(int fd);
/* Whether the number still refers to the recorded file. */
bool kept_fd_is_ours(const struct kept_fd *kept);
void kept_fd_close(struct kept_fd *kept);
