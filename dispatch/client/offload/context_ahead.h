/* Opens contexts in the background, for later calls. Nothing here waits. */
#pragma once

#include "client/offload/contexts.h"

/* On this GPU, or with AUTO on any, unless one is being opened already. Gives REASON_STARTING if
 * one is on its way. */
enum reason context_open_ahead(int gpu);
