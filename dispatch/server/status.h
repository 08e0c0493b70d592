/* What the server tells `blasmux status` and `blasmux top`. */
#pragma once

#include "core/message.h"

void status_gather(struct status *status);
