/* What this process knows of the GPUs: which there are, and which are worth trying now. */
#pragma once

#include "protocol/gpu.h"
#include "protocol/reason.h"

/* The survey is `blasmuxd --survey`, which lists the GPUs. Runs it the first time, or waits for the
 * thread that is running it. Returns REASON_NO_SERVER if it cannot be run. */
enum reason gpus_survey(char *const *environment);

/* For `blasmux run`, before gpus_survey. The surveying blasmuxd then lives as long as this process,
 * and answers the surveys of the program's processes at once. */
void gpus_keep_survey(void);

/* Empty until a survey has succeeded. */
const struct survey *gpus_known(void);

/* The processors that this thread is bound to. */
cpu_set_t gpus_binding(void);

/* Returns a mask of the GPUs nearest to `binding` that may be tried now, leaving out those in
 * `tried`. If it is 0, *why gives the reason. With a NULL binding all GPUs are equally near. Before
 * the survey it has every bit set, unless no GPU is wanted or a survey has just failed. */
uint64_t gpus_candidates(const cpu_set_t *binding, uint64_t tried, enum reason *why);

/* Chooses among the candidates, and returns the GPU. A claim is a numbered abstract socket name for
 * a GPU. Binding `fd` to the lowest free one spreads this user's channels evenly, and the kernel
 * frees the claim when the socket closes. */
int gpu_claim(int fd, uint64_t candidates);

/* Whether the GPU's claim 0 is free, which suggests that none of this user's channels has chosen
 * the GPU. */
bool gpu_is_unclaimed(int gpu);

/* Exponential backoff: the GPU is not tried for a time that doubles with each failure in a row. */
void gpu_failed(int gpu, enum reason reason);

/* The GPU's server has failed in a call. A new server is tried at once, but the third fault in a
 * row counts as gpu_failed. */
void gpu_faulted(int gpu, enum reason reason);
/* A call has succeeded: resets the counts of failures and faults. */
void gpu_worked(int gpu);

/* Sets *index to a GPU that another process of the job uses. If this process's survey lacks it, it
 * is added beyond the survey's count, where it is never a candidate. Returns a reason if the GPU
 * may not be tried now. */
enum reason gpus_find_or_add(const struct gpu *gpu, int *index);

/* For a child of fork. It surveys again before it connects, if CUDA_VISIBLE_DEVICES has changed by
 * then. */
void gpus_forked(void);
