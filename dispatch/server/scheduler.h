/* Chooses which steps go to the device next. */
#pragma once

#include <stdbool.h>

/* Completes finished steps and launches ready ones. Returns whether there were any of either. */
bool scheduler_pass(void);
