/* Opens contexts in the background, for later calls. Nothing here waits. */
#pragma once

#include "client/offload/contexts.h"

/* Starts opening a context on `gpu`, or with AUTO on any GPU, unless one is being opened there
 * already. Returns REASON_STARTING if a context is on its way, and otherwise why none is. */
enum reason context_open_ahead(int gpu);
