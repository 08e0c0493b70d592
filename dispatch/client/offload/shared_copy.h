/* Decides which of a program's strided ?copy calls are shared among the copy workers. */
#pragma once

#include "client/copy/strided.h"

/* A copy of fewer elements is never shared, and is not to be given to shared_copy_try. */
enum { SHARED_COPY_LEAST_COUNT = 1024 };

enum copy_outcome {
    COPY_SHARED,   /* the copy has been made */
    COPY_DECLINED, /* the caller must have the CPU library make the copy */
    COPY_TIMED     /* the same, and then call shared_copy_record_time */
};

enum copy_outcome shared_copy_try(const struct strided_copy *copy);
void shared_copy_record_time(const struct strided_copy *copy);
