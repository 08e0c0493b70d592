/* Decides which of a program's own strided copies the copy threads share. */
#pragma once

#include "client/copy/strided.h"

/* A copy of fewer elements is never shared, and is not to be given to shared_copy_try. */
enum { SHARED_COPY_LEAST_COUNT = 1024 };

enum copy_outcome {
    COPY_SHARED,   /* it is done */
    COPY_DECLINED, /* the caller has it made by the CPU library */
    COPY_TIMED     /* the same, and then calls shared_copy_time */
};

enum copy_outcome shared_copy_try(const struct strided_copy *copy);
void shared_copy_time(const struct strided_copy *copy);
