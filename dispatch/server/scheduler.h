/* Chooses which steps go to the device next. */
#pragma once

#include <stdbool.h>

/* Lands finished steps and launches ready ones. Returns whether anything moved. */
bool scheduler_pass(void);
